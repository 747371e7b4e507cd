"""Reads edits.txt and samples.txt, and writes their schemas out as packages named p1, p2 and so on."""

import re
from collections.abc import Iterable
from pathlib import Path

SIDES = ("before", "after")
_REMOVED, _ADDED = r"\[-(.*?)-\]", r"\{\+(.*?)\+\}"


def schemas_in(name: str) -> list[str]:
    """Return the schemas of a file in this folder, each on one line."""
    lines = re.sub(r"\n +", " ", Path(__file__).with_name(name).read_text()).splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def uses_editions(schema: str) -> bool:
    return schema[:4].isdigit()


def write(schemas: Iterable[str], folder: Path) -> dict[str, str]:
    """Write both versions of each schema, below `before` and `after` in the folder. Return the schemas by package."""
    packages = {f"p{number}": schema for number, schema in enumerate(schemas, start=1)}
    for package, schema in packages.items():
        for side, (kept, dropped) in zip(SIDES, ((_REMOVED, _ADDED), (_ADDED, _REMOVED)), strict=True):
            (folder / side / package).mkdir(parents=True)
            for name, text in _files(re.sub(kept, r"\1", re.sub(dropped, "", schema)), package).items():
                (folder / side / package / f"{name}.proto").write_text(text)
    return packages


def _files(schema: str, package: str) -> dict[str, str]:
    version, body = re.fullmatch(r"(proto2|\d{4})? ?(.*)", schema).groups()
    syntax = f'edition = "{version}"' if uses_editions(schema) else f'syntax = "{version or "proto3"}"'
    header = f'{syntax};\npackage {package};\noption go_package = "example.com/{package}";\n'
    files = re.findall(r"@(\S+)([^@]*)", body) or [("schema", body)]
    # The generators' driver looks for `service` at the start of a line.
    return {name: header + text.replace("service ", "\nservice ") + "\n" for name, text in files}
