"""The config file and the caller's choices, merged into one Settings."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from apigold.cache import Cache
from apigold.errors import ApigoldError, did_you_mean
from apigold.files import text
from apigold.files.disk import DiskTree
from apigold.files.git import Repository, find_top_level
from apigold.files.tree import relative, shown
from apigold.results import DIRECTIONS, LEVELS, SEVERITIES

CONFIG_NAME = "apigold.toml"
CHOICES = {"level": LEVELS, "direction": (*DIRECTIONS, "both")}
_KEY_TYPES: dict[str, type] = {
    "sources": list,
    "import-paths": list,
    "goldens": str,
    "include": list,
    "exclude": list,
    "level": str,
    "direction": str,
    "against": str,
    "existing-only": bool,
    "aliases": dict,
    "severity": dict,
    "overrides": list,
}
_TYPE_WORDS = {list: "a list", str: "a string", bool: "true or false", dict: "a table"}


class Override(NamedTuple):
    symbols: tuple[str, ...]
    severity: Mapping[str, str]


class Settings(NamedTuple):
    """Paths are absolute. `sources` are the project's; `given_sources` were named for this run."""

    project: str
    config_file: str | None
    goldens: str
    sources: tuple[str, ...] = ()
    given_sources: tuple[str, ...] = ()
    import_paths: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    level: str = "source"
    direction: str = "both"
    against: str | None = None
    existing_only: bool = False
    aliases: Mapping[str, str] = {}
    severity: Mapping[str, str] = {}
    overrides: tuple[Override, ...] = ()


def load_settings(
    sources: Sequence[str], config: str | None, chosen: Mapping[str, Any], here: str = "", staged: bool = False
) -> Settings:
    """`chosen` holds config keys, which win over the file; None is no choice."""
    here = here or os.getcwd()
    config_file, from_file = _read_named(anchored(config, here)) if config else _search(here)
    if staged and config_file and (top := find_top_level(config_file)):
        in_index = Repository(top).ask("cat-file", "blob", f":0:{relative(config_file, top)}")
        from_file = from_file if not in_index else _parsed(config_file, os.fsencode(in_index)) or {}
    fallback = here if sources else find_top_level(here) or here
    project = os.path.dirname(config_file) if config_file else fallback
    values = _checked(from_file, project, f"{shown(config_file)}: " if config_file else "")
    values |= _checked({key: value for key, value in chosen.items() if value is not None}, here, "")
    if "aliases" in from_file:
        values["aliases"] = from_file["aliases"] | values["aliases"]
    values.setdefault("goldens", os.path.join(project, "goldens"))
    given = tuple(anchored(source, here) for source in sources)
    return Settings(project, config_file, given_sources=given, **values)


def anchored(source: str, folder: str) -> str:
    if not source:
        raise ApigoldError("a path is empty")
    if source == "-" or source.startswith(("py:", "git:")):
        return source
    return os.path.normpath(os.path.join(folder, os.path.expanduser(source)))


def _search(start: str) -> tuple[str | None, dict[str, Any]]:
    folder, top = start, find_top_level(start)
    while True:
        for name in (CONFIG_NAME, "pyproject.toml"):
            path = os.path.join(folder, name)
            if os.path.isfile(path) and (table := _read(path)) is not None:
                return path, table
        if folder in (top, os.path.dirname(folder)):
            return None, {}
        folder = os.path.dirname(folder)


def _read_named(path: str) -> tuple[str, dict[str, Any]]:
    table = _read(path)
    if table is None:
        raise ApigoldError(f"{shown(path)}: has no [tool.apigold] table")
    return path, table


def _read(path: str) -> dict[str, Any] | None:
    return _parsed(path, DiskTree(Cache(None)).read(path))


def _parsed(path: str, data: bytes) -> dict[str, Any] | None:
    content = text.decode(data)
    shared = os.path.basename(path) == "pyproject.toml"
    if shared and "apigold" not in content:
        return None
    import tomllib

    try:
        document = tomllib.loads(content)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise text.unreadable(shown(path), content, int(line[1]) if line else None, str(error)) from error
    except RecursionError as error:
        raise ApigoldError(f"{shown(path)}: nested too deeply") from error
    tool = document.get("tool")
    table = tool.get("apigold") if isinstance(tool, dict) else None
    if shared or document == {"tool": {"apigold": table}}:
        return None if table is None else _typed(table, dict, f"{shown(path)}: tool.apigold")
    return document


def _checked(table: Mapping[str, Any], folder: str, origin: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in table.items():
        where = origin + key
        if key in ("update", "accept", "fix", "staged"):
            raise ApigoldError(f"{where} is an action, not a setting; pass --{key} instead")
        if key not in _KEY_TYPES:
            raise ApigoldError(f"{origin}unknown key {key}{did_you_mean(key, _KEY_TYPES)}")
        _typed(value, _KEY_TYPES[key], where)
        if key == "overrides":
            value = tuple(_override(entry, where) for entry in value)
        elif isinstance(value, list):
            value = _strings(value, where)
        if key in ("sources", "import-paths"):
            value = tuple(anchored(path, folder) for path in value)
        elif key == "goldens":
            value = anchored(value, folder)
        elif key in CHOICES:
            _one_of(value, CHOICES[key], where)
        elif key == "severity":
            _check_severities(value, where)
        elif key == "aliases":
            _check_aliases(value, where)
        elif key == "against" and not value.strip():
            raise ApigoldError(f"{where} is empty; it takes a git branch, tag or commit")
        values[key.replace("-", "_")] = value
    return values


def _typed(value: Any, expected: type, where: str) -> Any:
    if not isinstance(value, expected):
        raise ApigoldError(f"{where} must be {_TYPE_WORDS[expected]}, not {value!r}")
    return value


def _strings(values: list[Any], where: str) -> tuple[str, ...]:
    return tuple(_typed(value, str, f"{where}: each entry") for value in values)


def _one_of(value: Any, choices: Sequence[str], where: str) -> None:
    if value not in choices:
        raise ApigoldError(f"{where} is {value!r}, not one of {', '.join(choices)}{did_you_mean(str(value), choices)}")


def _check_aliases(table: Mapping[str, Any], where: str) -> None:
    for prefix, package in table.items():
        if isinstance(package, dict):
            raise ApigoldError(f'{where}: quote a prefix that has dots: "{prefix}.{next(iter(package), "")}"')
        if not re.fullmatch(r"\w+(\.\w+)*=(\w+(\.\w+)*)?", f"{prefix}={_typed(package, str, where)}"):
            raise ApigoldError(f"{where}: {prefix}={package} is not GOLDEN_PREFIX=PACKAGE")


def _check_severities(table: Mapping[str, Any], where: str) -> None:
    for rule, severity in table.items():
        if rule != "*":
            from apigold.rules.catalog import rule_named

            try:
                rule_named(rule)
            except ApigoldError as error:
                raise ApigoldError(f"{where}: {error}") from error
        _one_of(severity, SEVERITIES, f"{where}.{rule}")


def _override(entry: Any, where: str) -> Override:
    for key in _typed(entry, dict, f"{where}: each entry"):
        if key not in Override._fields:
            raise ApigoldError(f"{where}: unknown key {key}{did_you_mean(key, Override._fields)}")
    if len(entry) != len(Override._fields):
        raise ApigoldError(f"{where}: each entry needs both symbols and severity")
    _check_severities(_typed(entry["severity"], dict, f"{where}.severity"), f"{where}.severity")
    return Override(_strings(_typed(entry["symbols"], list, f"{where}.symbols"), where), entry["severity"])
