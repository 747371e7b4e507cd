"""The library's functions. Import them from `apigold`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from apigold.config import Settings, load_settings
from apigold.engine import check as checking
from apigold.engine import diff as diffing
from apigold.engine import dump as dumping
from apigold.engine import update as updating
from apigold.engine.survey import Request
from apigold.errors import ApigoldError
from apigold.results import Finding, Report, Witness
from apigold.workspace import Workspace

__all__ = ["ApigoldError", "Finding", "Report", "Witness", "check", "diff", "dump", "update"]

Path = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Each is the command line's flag of that name, and wins over the config file."""

    config: Path | None
    goldens: Path | None
    import_paths: Sequence[Path] | None
    include: Sequence[str] | None
    exclude: Sequence[str] | None
    level: str | None
    direction: str | None
    aliases: Mapping[str, str] | None
    existing_only: bool | None
    against: str | None
    cache: bool


def check(*sources: Path, staged: bool = False, **options: Unpack[Options]) -> Report:
    """Compare the schema with the goldens. Writes nothing in the project."""
    settings, workspace = opened(sources, options, staged=staged)
    with workspace:
        return checking.check(settings, workspace, Request(staged)).report


def update(*sources: Path, accept: str | None = None, staged: bool = False, **options: Unpack[Options]) -> Report:
    """Regenerate the goldens. With errors and no reason to `accept` them, it writes nothing and reports them."""
    settings, workspace = opened(sources, options, staged=staged)
    with workspace:
        return updating.update(settings, workspace, Request(staged), accept).report


def diff(old: Path, new: Path, **options: Unpack[Options]) -> Report:
    """Compare any two sources."""
    settings, workspace = opened((old, new), _without(options, "against"))
    with workspace:
        return diffing.diff(settings, workspace).report


def dump(*sources: Path, message: str, **options: Unpack[Options]) -> str:
    """The golden of one message, by its full name."""
    settings, workspace = opened(sources, _without(options, "against", "level", "direction", "existing_only"))
    with workspace:
        return dumping.dump(message, settings, workspace)


def opened(
    sources: Sequence[Path], options: Options, here: str = "", staged: bool = False
) -> tuple[Settings, Workspace]:
    for name in options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")
    chosen = {name.replace("_", "-"): _as_in_config(value) for name, value in options.items()}
    config, use_cache = chosen.pop("config", None), chosen.pop("cache", True)
    settings = load_settings([os.fspath(source) for source in sources], config, chosen, here, staged)
    return settings, Workspace(settings.project, use_cache)


def _without(options: Options, *meaningless: str) -> Options:
    for name in options.keys() & meaningless:
        raise TypeError(f"unexpected keyword argument {name!r}")
    return options


def _as_in_config(value: object) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    return [_as_in_config(item) for item in value] if isinstance(value, list | tuple) else value
