"""Finding and reading the config file, and merging it with the caller's choices."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from apigold.base.errors import ApigoldError, did_you_mean
from apigold.files import text
from apigold.files.cache import Cache
from apigold.files.disk import DiskTree
from apigold.files.git import Repository, find_top_level
from apigold.files.tree import relative, shown
from apigold.project import values
from apigold.project.settings import GROUPS, SETTINGS, Settings
from apigold.project.values import Origin

CONFIG_NAME = "apigold.toml"

_Table = dict[str, Any]
_BY_KEY = {setting.key: setting for setting in SETTINGS.values()}
_ACTIONS = ("update", "accept", "fix", "staged")


def load_settings(
    sources: Sequence[str], config: str | None, chosen: Mapping[str, Any], here: str = "", staged: bool = False
) -> Settings:
    """`chosen` holds settings by name, and wins over the file; None is no choice. `staged` reads git's index."""
    here = here or os.getcwd()
    config_file, table = _read_named(values.path(config, Origin("config", here))) if config else _search(here)
    if config_file:
        project = os.path.dirname(config_file)
        if staged:
            table = _read_staged(config_file, table)
        found = _checked(table, project, f"{shown(config_file)}: ")
    else:
        project = here if sources else find_top_level(here) or here
        found = {}
    choices = {SETTINGS[name].key: value for name, value in chosen.items() if value is not None}
    for name, value in _checked(choices, here, "").items():
        # A flag replaces the config's value, but adds to a table.
        found[name] = found.get(name, {}) | value if isinstance(value, dict) else value
    found.setdefault("goldens", os.path.join(project, SETTINGS["goldens"].default))
    groups = {
        group_name: group(**{name: found[name] for name in group._fields if name in found})
        for group_name, group in GROUPS.items()
    }
    return Settings(project, config_file, values.paths(list(sources), Origin("SOURCE", here)), **groups)


def _search(start: str) -> tuple[str | None, _Table]:
    """Upward, as far as the git top level."""
    folder, top = start, find_top_level(start)
    while True:
        for name in (CONFIG_NAME, "pyproject.toml"):
            path = os.path.join(folder, name)
            if os.path.isfile(path) and (table := _read(path)) is not None:
                return path, table
        if folder in (top, os.path.dirname(folder)):
            return None, {}
        folder = os.path.dirname(folder)


def _read_named(path: str) -> tuple[str, _Table]:
    table = _read(path)
    if table is None:
        raise ApigoldError(f"{shown(path)}: has no [tool.apigold] table")
    return path, table


def _read(path: str) -> _Table | None:
    return _parsed(path, DiskTree(Cache(None)).read(path))


def _read_staged(path: str, on_disk: _Table) -> _Table:
    top = find_top_level(path)
    in_index = Repository(top).ask("cat-file", "--filters", f":0:{relative(path, top)}") if top else None
    if not in_index:
        return on_disk
    return _parsed(path, os.fsencode(in_index)) or {}


def _parsed(path: str, data: bytes) -> _Table | None:
    """None for a pyproject.toml that says nothing of apigold."""
    content = text.decode(data)
    is_pyproject = os.path.basename(path) == "pyproject.toml"
    if is_pyproject and "apigold" not in content:
        return None
    try:
        document = tomllib.loads(content)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise text.unreadable(shown(path), content, int(line[1]) if line else None, str(error)) from error
    except RecursionError as error:
        raise ApigoldError(f"{shown(path)}: nested too deeply") from error
    tool = document.get("tool")
    table = tool.get("apigold") if isinstance(tool, dict) else None
    if not is_pyproject and document != {"tool": {"apigold": table}}:
        return document
    if table is None:
        return None
    return dict(values.of_type(table, dict, Origin(f"{shown(path)}: tool.apigold", "")))


def _checked(table: Mapping[str, Any], folder: str, prefix: str) -> _Table:
    """The typed values, by the settings' names. `prefix` starts each error."""
    found = {}
    for key, value in table.items():
        if key in _ACTIONS:
            raise ApigoldError(f"{prefix}{key} is an action, not a setting; pass --{key} instead")
        if key not in _BY_KEY:
            raise ApigoldError(f"{prefix}unknown key {key}{did_you_mean(key, _BY_KEY)}")
        setting = _BY_KEY[key]
        found[setting.name] = setting.spec.read(value, Origin(prefix + key, folder))
    return found
