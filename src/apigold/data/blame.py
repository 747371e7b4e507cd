"""Decides which findings a damaged record is counted under: those about its element that can cause such damage."""

from collections.abc import Collection, Sequence

from apigold.base.breaks import damages_data
from apigold.base.full_names import scope_chain
from apigold.compare.change import Change
from apigold.data.checks.damage import Damage
from apigold.files.data_formats import Encoding
from apigold.ledger.elements import Number, OwnName
from apigold.rules.catalog import all_rules, rule_named
from apigold.rules.rule import DamageKind

FindingKey = tuple[str, str]  # A finding's rule and symbol.

# The rules that explain these kinds of damage never alter a value that a record holds.
_KEEPING_VALUES = {DamageKind.DEFAULT, DamageKind.VALIDATION, DamageKind.ONEOF}


def needs_validation(change: Change) -> bool:
    """Return whether the change may make validation rules refuse a value that they used to accept."""
    rule = rule_named(change.rule)
    return rule.changes_validation or DamageKind.VALIDATION in rule.damage


def key_of(change: Change) -> FindingKey:
    return change.rule, change.symbol


def types_of(change: Change) -> set[str]:
    """Return the names of the messages and enums that the change may be about."""
    renamed = (step for step in change.steps if step.element == OwnName())
    return {change.scope, change.symbol, *(name for step in renamed for name in (step.owner, str(step.before)))} - {""}


class Blame:
    """An index of the changes by symbol and by number, for looking up the ones that explain some damage."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = changes
        self._found: dict[tuple[Damage, Encoding], set[FindingKey]] = {}
        self._by_symbol: dict[str, list[Change]] = {}
        self._by_number: dict[tuple[str, int], list[Change]] = {}
        for change in changes:
            names = [str(step.before) for step in change.steps if step.element == OwnName()]
            for symbol in {change.symbol, change.former or change.symbol, *names}:
                self._by_symbol.setdefault(symbol, []).append(change)
            for step in change.steps:
                if isinstance(step.element, Number) and step.owner == change.scope:
                    self._by_number.setdefault((step.owner, step.element.value), []).append(change)

    def findings_for(self, damage: Damage, encoding: Encoding, reached: Collection[str]) -> set[FindingKey]:
        """Return the findings that explain the damage. `reached` has the types that the records can contain."""
        if damage.cause is DamageKind.TAKEN_NUMBER:
            # The finding may not exist yet, since one check for a taken number runs only after the records are read.
            symbol = damage.elements[0].symbol
            return {(rule.id, symbol) for rule in all_rules().values() if damage.cause in rule.damage}
        if (damage, encoding) not in self._found:
            suspects = self._changes_to(damage) or [c for c in self._changes if any(n in reached for n in types_of(c))]
            self._found[damage, encoding] = set(map(key_of, _likeliest(suspects, damage.cause, encoding)))
        return self._found[damage, encoding]

    def _changes_to(self, damage: Damage) -> list[Change]:
        """Return the changes to the elements in which the damage lies."""
        if damage.cause is DamageKind.LOST_TYPE:  # The type may have been removed with an enclosing message or package.
            around = (self._by_symbol.get(name, []) for name in scope_chain(damage.elements[0].symbol))
            return next(filter(None, around), [])
        found: list[Change] = []
        for symbol, owner, numbers in damage.elements:
            found += self._by_symbol.get(symbol, ())
            found += (change for number in numbers for change in self._by_number.get((owner, number), ()))
        return found


def _likeliest(suspects: list[Change], cause: DamageKind, encoding: Encoding) -> list[Change]:
    """Narrow the changes down to the likeliest causes.

    Each filter falls back on a looser one, so that damage is always counted under some finding.
    """
    return (
        [change for change in suspects if cause in rule_named(change.rule).damage]
        or [change for change in suspects if _can_hurt_values(change, encoding)]
        or [change for change in suspects if damages_data(change.breaks)]
        or [change for change in suspects if change.breaks]
        or suspects
    )


def _can_hurt_values(change: Change, encoding: Encoding) -> bool:
    rule = rule_named(change.rule)
    if _KEEPING_VALUES.intersection(rule.damage) or (encoding == "text" and rule.spares_text_format):
        return False
    if encoding == "wire":
        return ("wire", "backward") in change.breaks
    return ("json", "backward") in change.breaks or rule.loses_name
