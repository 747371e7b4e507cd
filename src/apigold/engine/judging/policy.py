"""How much a change matters to this project: severities, level and direction."""

from collections.abc import Sequence
from typing import NamedTuple

from apigold.base.breaks import Breaks, without_level
from apigold.base.errors import ApigoldError
from apigold.base.full_names import scope_chain
from apigold.base.results import LEVELS
from apigold.compare.change import Change
from apigold.project import globs
from apigold.project.overrides import Override
from apigold.project.settings import Policy
from apigold.rules.catalog import all_rules, rule_named


class Decision(NamedTuple):
    """`by` is the setting that decided, or None where the rule's own severity stands."""

    severity: str
    by: str | None = None


def check_rule_ids(policy: Policy, config_label: str) -> None:
    tables = [("severity", policy.severity), *(("overrides.severity", entry.severity) for entry in policy.overrides)]
    for key, table in tables:
        for rule_id in table.keys() - {"*"}:
            try:
                rule_named(rule_id)
            except ApigoldError as error:
                raise ApigoldError(f"{config_label}: {key}: {error}") from error


def is_named_by(glob: str, change: Change) -> bool:
    """Whether the glob is for the change's rule, its file, or its symbol or one around that."""
    names = [change.rule, *scope_chain(change.symbol), *scope_chain(change.former or change.symbol)]
    return any(globs.matches_whole(name, glob) for name in names) or (
        glob.endswith(".proto") and globs.matches(change.file, [glob])
    )


def decision_on(change: Change, policy: Policy, overrides: Sequence[Override], is_used: bool) -> Decision:
    """Return the severity that the settings give a change.

    `overrides` are those that select the change. For each setting, the last that has it wins.
    """
    default = change.severity or all_rules()[change.rule].severity
    decision, is_named = Decision(default, change.setting), False
    for prefix, table in (("", policy.severity), *((f"{entry.label}: ", entry.severity) for entry in overrides)):
        if change.rule in table:
            decision = Decision(table[change.rule], f'{prefix}severity.{change.rule} = "{table[change.rule]}"')
            is_named = True
        elif change.breaks and "*" in table:
            decision = Decision(table["*"], f'{prefix}severity."*" = "{table["*"]}"')
            is_named = False
    if not change.breaks or decision.severity == "info":
        return decision
    scope = _Scope(policy.level, f'level = "{policy.level}"', policy.direction, f'direction = "{policy.direction}"')
    own_scope = scope
    for entry in overrides:
        if entry.level:
            scope = scope._replace(level=entry.level, level_from=f'{entry.label}: level = "{entry.level}"')
        if entry.direction:
            setting = f'{entry.label}: direction = "{entry.direction}"'
            scope = scope._replace(direction=entry.direction, direction_from=setting)
    if is_named and decision.severity == "error":  # A rule that is made an error by name fails whatever the level.
        scope = scope._replace(level="source")
    excuse = scope.excuse_for(change, is_used)
    if all_rules()[change.rule].warns_below_source and scope.level != "source" and (excuse or decision.by is None):
        return Decision("warning", scope.level_from if default == "error" else None)
    if excuse:
        return Decision("warning" if change.may_be_reuse else "info", excuse)
    if decision.by is None and (lifted := own_scope.excuse_for(change, is_used)):
        return decision._replace(by=scope.level_from if lifted == own_scope.level_from else scope.direction_from)
    return decision


class _Scope(NamedTuple):
    """Which breaks are watched, and the settings that say so."""

    level: str
    level_from: str
    direction: str
    direction_from: str

    def excuse_for(self, change: Change, is_used: bool) -> str | None:
        """The setting under which none of the change's breaks is watched."""
        breaks: Breaks = change.breaks if is_used else without_level(change.breaks, "source")
        if not breaks:
            return "languages"
        levels = LEVELS if all_rules()[change.rule].at_any_level else LEVELS[: LEVELS.index(self.level) + 1]
        directions = {direction for level, direction in breaks if level in levels}
        if not directions:
            return self.level_from
        if self.direction != "both" and directions.isdisjoint((None, self.direction)):
            return self.direction_from
        return None
