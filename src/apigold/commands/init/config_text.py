"""Settings as the text of a config file."""

import json
import os
import re
import shutil
from contextlib import suppress
from typing import Any

from apigold.base.errors import ApigoldError
from apigold.files.tree import relative, shown
from apigold.project.settings import SETTINGS, Settings
from apigold.project.values import ImportRoot

Table = dict[str, Any]


def differences(settings: Settings, other: Settings | None) -> Table:
    """The settings that differ from the other's, or from the defaults, as a config file has them."""
    table = {}
    for setting in SETTINGS.values():
        value = setting.value_in(settings)
        if value != (setting.value_in(other) if other else setting.default):
            table[setting.key] = as_written(value, settings.project)
    if len(table.get("against", ())) == 1:
        table["against"] = table["against"][0]
    return table


def as_written(value: Any, project: str) -> Any:
    if isinstance(value, ImportRoot):
        return (f"{value.prefix}=" if value.prefix else "") + relative(value.folder, project)
    if isinstance(value, tuple):
        return [as_written(item, project) for item in value]
    return relative(value, project) if isinstance(value, str) and os.path.isabs(value) else value


def toml_of(table: Table, scope: str = "") -> str:
    """`scope` starts the name of each table in it."""
    lines, tables = [], []
    for key, value in table.items():
        if isinstance(value, dict) and not scope.rstrip(".").endswith(("projects", "overrides")):
            tables.append(f"\n[{scope}{key}]\n" + "".join(f"{_key(k)} = {_value(v)}\n" for k, v in value.items()))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            tables += [f"\n[[{scope}{key}]]\n" + toml_of(entry, f"{scope}{key}.") for entry in value]
        else:
            line = f"{key} = {_value(value)}\n"
            if len(line) > 120 and isinstance(value, list):
                line = "".join([f"{key} = [\n", *(f"  {_value(item)},\n" for item in value), "]\n"])
            lines.append(line)
    return "".join(lines + tables)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def write_config(path: str, content: str, saved_like: bytes = b"") -> None:
    """In the encoding and with the line ends of `saved_like`. A failure leaves the old file whole."""
    codec = json.detect_encoding(saved_like)
    newline = "\r\n" if "\r\n" in saved_like.decode(codec, "replace") else "\n"
    real = os.path.realpath(path)
    draft = f"{real}.apigold-{os.getpid()}"
    try:
        with open(draft, "w", encoding=codec, errors="surrogateescape", newline=newline) as file:
            file.write(content)
        if saved_like:
            shutil.copymode(real, draft)
        os.replace(draft, real)
    except OSError as error:
        with suppress(OSError):
            os.remove(draft)
        raise ApigoldError(f"{shown(path)}: cannot write: {error.strerror}") from error
