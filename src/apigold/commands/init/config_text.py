"""Writes settings as the text of a config file."""

import codecs
import os
from typing import Any

from apigold.base.errors import ApigoldError
from apigold.files.replacing import replace_file
from apigold.files.tree import relative, shown
from apigold.project.settings import SETTINGS, Settings
from apigold.project.values import ImportRoot

Table = dict[str, Any]
_LINE_LENGTH = 120


def differences(settings: Settings, other: Settings | None) -> Table:
    """Return the settings that differ from `other`, or else from the defaults, as config keys and values."""
    table = {}
    for setting in SETTINGS.values():
        value = setting.value_in(settings)
        if value != (setting.value_in(other) if other else setting.default):
            table[setting.key] = as_written(value, settings.project)
    if len(table.get("against", ())) == 1:
        table["against"] = table["against"][0]
    return table


def as_written(value: Any, project: str) -> Any:
    """Return a setting's value as the config spells it, with paths relative to the project's folder."""
    if isinstance(value, ImportRoot):
        return (f"{value.prefix}=" if value.prefix else "") + relative(value.folder, project)
    if isinstance(value, tuple):
        return [as_written(item, project) for item in value]
    return relative(value, project) if isinstance(value, str) and os.path.isabs(value) else value


def toml_of(table: Table) -> str:
    """Return a table as TOML text."""
    import tomlkit

    def styled(key: str, value: Any, in_override: bool = False) -> Any:
        if isinstance(value, dict):
            members = {name: styled(name, member, key == "overrides") for name, member in value.items()}
            if not in_override:
                return members
            inline = tomlkit.inline_table()
            inline.update(members)
            return inline
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return [styled(key, entry) for entry in value]
        if isinstance(value, list):
            array = tomlkit.array()
            array.extend(value)
            return array.multiline(len(f"{key} = {array.as_string()}") >= _LINE_LENGTH)
        return value

    return tomlkit.dumps(styled("", table))


def write_config(path: str, content: str, saved_like: bytes = b"") -> None:
    """Replace the config in one step, keeping the byte order mark and line ends of its old content, `saved_like`."""
    codec = "utf-8-sig" if saved_like.startswith(codecs.BOM_UTF8) else "utf-8"
    newline = "\r\n" if b"\r\n" in saved_like else "\n"
    try:
        replace_file(os.path.realpath(path), content.replace("\n", newline).encode(codec, "surrogateescape"))
    except OSError as error:
        raise ApigoldError(f"{shown(path)}: cannot write: {error.strerror}") from error
