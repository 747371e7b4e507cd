"""How much a change matters to this project: severities, level and direction."""

import re
from collections.abc import Sequence

from apigold.base.breaks import without_level
from apigold.base.errors import ApigoldError
from apigold.base.full_names import lineage
from apigold.base.results import DIRECTIONS, LEVELS
from apigold.compare.change import Change
from apigold.project import globs
from apigold.project.settings import Policy
from apigold.rules.catalog import rule_named


def check_rule_ids(policy: Policy, config_label: str) -> None:
    tables = [("severity", policy.severity), *(("overrides.severity", entry.severity) for entry in policy.overrides)]
    for key, table in tables:
        for rule_id in table.keys() - {"*"}:
            try:
                rule_named(rule_id)
            except ApigoldError as error:
                raise ApigoldError(f"{config_label}: {key}: {error}") from error


def severity_of(change: Change, package: str, policy: Policy) -> str:
    """`package` is that of the change's file, so that an override for a package covers its files too."""
    severity = change.severity
    overriding = [entry.severity for entry in policy.overrides if _selects(entry.symbols, change, package)]
    for table in (policy.severity, *overriding):
        if change.rule in table:
            severity = table[change.rule]
        elif change.breaks:
            severity = table.get("*", severity)
    if change.breaks and severity != "info" and not _is_watched(change, policy):
        return change.severity_if_unwatched
    return severity


def is_named_by(glob: str, change: Change) -> bool:
    """Whether the glob is for the change's rule, its file, or its symbol or one around that."""
    names = [change.rule, *lineage(change.symbol), *lineage(change.former or change.symbol)]
    return any(globs.matches_whole(name, glob) for name in names) or (
        glob.endswith(".proto") and globs.matches(change.file, [glob])
    )


def _selects(symbols: Sequence[str], change: Change, package: str) -> bool:
    scopes = lineage(package)
    if change.former or change.symbol != change.file:
        scopes += lineage(change.former or change.symbol)
    else:
        # The name of a file at the root looks like a symbol's, so only a glob that is written for files matches it.
        for_files = [glob for glob in symbols if "/" in change.file or glob == "*" or glob.endswith(".proto")]
        if globs.matches(change.file, [re.sub(r"\*+", "**", glob) for glob in for_files]):
            return True
    # With the dot, `shop.*` selects the package `shop` itself too.
    return any(globs.matches(name, symbols) for scope in scopes if scope for name in (scope, f"{scope}."))


def _is_watched(change: Change, policy: Policy) -> bool:
    breaks = change.breaks if change.is_source_watched else without_level(change.breaks, "source")
    levels = LEVELS[: LEVELS.index(policy.level) + 1]
    directions = (None, *DIRECTIONS) if policy.direction == "both" else (None, policy.direction)
    return any(level in levels and direction in directions for level, direction in breaks)
