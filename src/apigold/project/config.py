"""Finds and reads the config file, and merges it with the flags or API options of the run."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from apigold import __version__
from apigold.base.errors import ApigoldError, did_you_mean
from apigold.files import text
from apigold.files.cache import Cache
from apigold.files.disk import DiskTree
from apigold.files.documents import parse_toml
from apigold.files.git.repository import Repository
from apigold.files.tree import find_top_level, relative, shown, upward
from apigold.project import values
from apigold.project.settings import GROUPS, SETTINGS, Policy, Settings
from apigold.project.values import Origin

CONFIG_NAME = "apigold.toml"

_Table = dict[str, Any]
_BY_KEY = {setting.key: setting for setting in SETTINGS.values()}
_ACTIONS = ("update", "accept", "fix", "staged")
_PROJECTS, _REQUIRED_VERSION = "projects", "required-version"
# These keys are about the whole config, so they are not settings of a project.
_TOP_KEYS = (_PROJECTS, _REQUIRED_VERSION)
# A `[[projects]]` entry inherits these settings from the top level. The others describe the top project's own files.
_INHERITED = {*Policy._defaults, "against", "releases"}


def load_settings(
    sources: Sequence[str],
    config: str | None,
    chosen: Mapping[str, Any],
    here: str = "",
    staged: bool = False,
    adopting: bool = False,
    shows_values: bool = False,
) -> Settings:
    """Resolve the settings of a run from the config file and `chosen`, which holds flags or API options by name.

    A chosen value other than None wins over the file. With `staged`, the file is read from git's index.

    Without a config file, the project's folder is the git top level, or the current folder if `sources` are named. For
    `init` (`adopting`), named sources select the current folder only if it already has goldens.
    """
    here = here or os.getcwd()
    if config:
        config_file, table = _read_named(values.path(config, Origin("config", here)), staged)
    else:
        config_file, table = _search(here, staged)
    if config_file:
        project = os.path.dirname(config_file)
        # Check the version first, since a config for a later apigold may have keys that this one would refuse.
        if (key := _REQUIRED_VERSION) in table:
            _require_version(table[key], Origin(f"{shown(config_file)}: {key}", project))
    else:
        has_goldens = not chosen.get("goldens") and os.path.isdir(os.path.join(here, SETTINGS["goldens"].default))
        starts_here = sources and (not adopting or has_goldens)
        project = here if starts_here else find_top_level(here) or here
    flags = _validated({SETTINGS[name].key: value for name, value in chosen.items() if value is not None}, here, "")
    flags["given_as_flags"] = tuple(name for name in ("include", "exclude") if name in flags)
    given = values.paths(list(sources), Origin("SOURCE", here))
    flags["shows_values"] = shows_values
    settings = _settings(table, flags, project, config_file)
    if "against" not in flags and any(each.git.against for each in settings.projects) and not find_top_level(project):
        # A source archive has the config but no git history, so it can only be checked against its goldens.
        settings = _settings(table, flags | {"against": (), "skips_against": True}, project, config_file)
    return settings._replace(given_sources=given, staged=staged, chosen_level=flags.get("level"))


def settings_in(content: str, config_file: str) -> Settings:
    """Resolve the settings in the text of a config, as if that text were saved at `config_file`.

    The text may be a past commit's, so its `required-version` does not apply to this run.
    """
    return _settings(_parsed(config_file, text.encode(content)) or {}, {}, os.path.dirname(config_file), config_file)


def _settings(table: _Table, flags: _Table, project: str, config_file: str | None) -> Settings:
    """Build the top project's settings, with those of each `[[projects]]` entry in `others`."""
    label = f"{shown(config_file)}: " if config_file else ""
    top = _validated({key: value for key, value in table.items() if key not in _TOP_KEYS}, project, label)
    top.setdefault("goldens", os.path.join(project, SETTINGS["goldens"].default))
    settings = _grouped(_merged(top, flags), project, config_file)

    inherited = {name: value for name, value in top.items() if name in _INHERITED}
    shared_flags = {name: value for name, value in flags.items() if name not in ("goldens", "moved_from")}
    origin = Origin(label + _PROJECTS, project)
    others: list[Settings] = []
    for entry in values.of_type(table.get(_PROJECTS, []), list, origin):
        name = _name_of(values.of_type(entry, dict, origin.entry), origin)
        own = _validated(
            {key: value for key, value in entry.items() if key != "name"}, project, f"{origin.label}.{name}: "
        )
        if not own.get("sources"):
            raise ApigoldError(f"{origin.label}: {name} needs sources")
        own.setdefault("goldens", os.path.join(settings.store.goldens, _PROJECTS, name))
        own["overrides"] = (*inherited.get("overrides", ()), *own.get("overrides", ()))
        others.append(
            _grouped(_merged(_merged(inherited, own), shared_flags), project, config_file)._replace(name=name)
        )
    folders = Counter(each.store.goldens for each in (settings, *others))
    if shared := [folder for folder, count in folders.items() if count > 1]:
        raise ApigoldError(f"{origin.label}: two projects have one goldens folder, {shown(shared[0])}")
    settings, *others = (each._replace(goldens_of_all=tuple(folders)) for each in (settings, *others))
    return settings._replace(others=tuple(others))


def _name_of(entry: _Table, origin: Origin) -> str:
    name = entry.get("name")
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        raise ApigoldError(f"{origin.entry.label} needs a name, of letters, digits, dots and dashes")
    return name


def _merged(under: _Table, over: _Table) -> _Table:
    """Merge two sets of settings. Values in `over` win, but tables, and lists marked `adds`, are combined."""
    found = under | over
    for name in under.keys() & over.keys():
        if isinstance(over[name], dict):
            found[name] = under[name] | over[name]
        elif SETTINGS[name].spec.adds:
            found[name] = under[name] + over[name]
    return found


def _grouped(found: _Table, project: str, config_file: str | None) -> Settings:
    found = found | {"goldens_folder": found["goldens"]}
    groups = {
        group_name: group(**{name: found[name] for name in group._defaults if name in found})
        for group_name, group in GROUPS.items()
    }
    return Settings(project, config_file, (), **groups)


def _search(start: str, staged: bool) -> tuple[str | None, _Table]:
    """Look for the config in `start` and each folder above it, up to the git top level. Return its path and table."""
    for folder in upward(start, find_top_level(start) or ""):
        for name in (CONFIG_NAME, "pyproject.toml"):
            path = os.path.join(folder, name)
            data = _staged_content(path) if staged else None
            if data is None and os.path.isfile(path) and not (staged and _is_left_unstaged(path)):
                data = _content(path)
            if data is not None and (table := _parsed(path, data)) is not None:
                return path, table
    return None, {}


def _read_named(path: str, staged: bool) -> tuple[str | None, _Table]:
    """Read the config that `--config` names. Under `--staged`, fall back to the disk if the index lacks the file."""
    data = _staged_content(path) if staged else None
    table = _parsed(path, _content(path) if data is None else data)
    if table is None:
        raise ApigoldError(f"{shown(path)}: has no [tool.apigold] table")
    return path, table


def _content(path: str) -> bytes:
    return DiskTree(Cache(None)).read(path)


def _staged_content(path: str) -> bytes | None:
    """Read a file from git's index. The config is needed before there is a `Workspace` that could do this."""
    top = find_top_level(path)
    in_index = Repository(top).ask("cat-file", "--filters", f":0:{relative(path, top)}") if top else None
    return None if in_index is None else os.fsencode(in_index)


def _is_left_unstaged(path: str) -> bool:
    """Tell whether a file that is missing from the index could have been staged, which an ignored file could not."""
    top = find_top_level(path)
    return top is not None and not Repository(top).ask("check-ignore", "--", "./" + relative(path, top))


def _parsed(path: str, data: bytes) -> _Table | None:
    """Parse a config file into apigold's table. Return None for a pyproject.toml with no `[tool.apigold]`."""
    content = text.decode_strictly(data, shown(path))
    is_pyproject = os.path.basename(path) == "pyproject.toml"
    if is_pyproject and "apigold" not in content:
        return None
    document = parse_toml(content, shown(path))
    tool = document.get("tool")
    table = tool.get("apigold") if isinstance(tool, dict) else None
    if not is_pyproject and document != {"tool": {"apigold": table}}:
        return document
    if table is None:
        return None
    return dict(values.of_type(table, dict, Origin(f"{shown(path)}: tool.apigold", "")))


def _validated(table: Mapping[str, Any], folder: str, prefix: str) -> _Table:
    """Validate a table of settings, and return their typed values by name. Each error starts with `prefix`."""
    found = {}
    for key, value in table.items():
        if key in _ACTIONS:
            raise ApigoldError(f"{prefix}{key} is an action, not a setting; pass --{key} instead")
        if key in _TOP_KEYS:
            raise ApigoldError(f"{prefix}{key} belongs at the top of the config, before any table")
        if key not in _BY_KEY:
            raise ApigoldError(f"{prefix}unknown key {key}{did_you_mean(key, [*_BY_KEY, *_TOP_KEYS])}")
        setting = _BY_KEY[key]
        found[setting.name] = setting.spec.read(value, Origin(prefix + key, folder))
    return found


def _require_version(value: Any, origin: Origin) -> None:
    """Raise unless this apigold matches `value`: PEP 440 specifiers, one exact version, or a major version alone."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    written: str = values.of_type(value, str, origin).strip()
    exact = f"=={written}.*" if written.isdigit() else f"=={written}"
    try:
        allowed = SpecifierSet(written if written.startswith(tuple("<>=!~")) else exact)
    except InvalidSpecifier:
        raise ApigoldError(f'{origin.label} must be like "1", "1.2.3" or ">=1.2,<2", not {value!r}') from None
    if not allowed.contains(__version__, prereleases=True):
        raise ApigoldError(
            f'{origin.label} is "{written}", but this is apigold {__version__}. Install a version that matches (for '
            f"the hook or the action, change the revision that you pin), or change {_REQUIRED_VERSION}"
        )
