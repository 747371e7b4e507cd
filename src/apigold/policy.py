"""How much a change matters to this project: severities, level and direction."""

from fnmatch import fnmatchcase

from apigold.config import Settings
from apigold.full_names import lineage
from apigold.results import DIRECTIONS, LEVELS
from apigold.rules.change import Breaks, Change
from apigold.rules.fields import FIELD_RENAMED


def severity_of(change: Change, package: str, settings: Settings) -> str:
    """`package` is that of the change's file, so that an override for a package covers its files too."""
    symbol = change.former or change.symbol
    scopes = [*([symbol] if "/" in symbol else lineage(symbol)), *lineage(package)]
    matching = [
        override.severity
        for override in settings.overrides
        if any(
            fnmatchcase(name, glob) for glob in override.symbols for scope in scopes for name in (scope, f"{scope}.")
        )
    ]
    severity = change.severity or change.rule.severity
    for table in (settings.severity, *matching):
        severity = table.get(change.rule.id) or (table.get("*", severity) if change.breaks else severity)
    if change.breaks and severity != "info" and not _is_watched(change.breaks, settings):
        return "warning" if change.rule is FIELD_RENAMED else "info"
    return severity


def _is_watched(breaks: Breaks, settings: Settings) -> bool:
    levels = LEVELS[: LEVELS.index(settings.level) + 1]
    directions = (None, *DIRECTIONS) if settings.direction == "both" else (None, settings.direction)
    return any(level in levels and direction in directions for level, direction in breaks)


def by_level(breaks: Breaks) -> dict[str, tuple[str, ...]]:
    """Lowest level first."""
    broken = {level for level, _ in breaks}
    return {level: tuple(way for way in DIRECTIONS if (level, way) in breaks) for level in LEVELS if level in broken}
