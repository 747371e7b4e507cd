"""What a message's new constraints refuse that its old ones allowed."""

from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

from apigold.compare.pair import Schemas
from apigold.contracts.validation.constraints import Case, Constraint, in_case
from apigold.contracts.validation.domains import SOME_MESSAGE, Value
from apigold.contracts.validation.examples import UNSET, Settings, some_value
from apigold.contracts.validation.reading import FieldRules, Group, MessageRules, no_rules, rules_of
from apigold.contracts.validation.search import refusal_among_set, refusal_of

_MOST_INNER_TYPES = 100


class Loss(NamedTuple):
    """`settings` make an old message that the rule refuses; there are none if that is not certain."""

    rule: str
    settings: Settings | None


def field_loss(old: FieldRules | None, new: FieldRules, may_be_unset: bool = True) -> Loss | None:
    """One that is certain, if there is any. A field that is new was never set."""
    losses = []
    for constraint in new.constraints:
        for loss in _losses(old, new, constraint, may_be_unset):
            if loss.settings is not None:
                return loss
            losses.append(loss)
    return losses[0] if losses else None


def _losses(old: FieldRules | None, new: FieldRules, constraint: Constraint, may_be_unset: bool) -> Iterator[Loss]:
    def loss(value: Value, is_certain: bool) -> Loss:
        settings = {new.field.number: value} if old else {}
        return Loss(constraint.rule, settings if is_certain else None)

    if Case.UNSET in constraint.cases:
        kept = in_case(Case.UNSET, old.constraints) if old else []
        if old and old.default != new.default:  # The old constraints were tried on another value.
            may_be_unset, kept = may_be_unset and all(c.holds(old.default) is not False for c in kept), []
        if may_be_unset and (refusal := refusal_of(new.default, kept, constraint)):
            yield loss(UNSET, refusal.is_certain)
        # A zero that was set now counts as unset.
        set_zero = in_case(Case.ZERO, old.constraints) if old else []
        lost_presence = old and old.field.has_presence and not new.field.has_presence
        if lost_presence and (refusal := refusal_of(new.default, set_zero, constraint)):
            yield loss(*refusal)
    if old and (refusal := refusal_among_set(old.domain, old.constraints, constraint, old.field.has_presence)):
        yield loss(*refusal)


def losses_by_field(
    old: MessageRules, new: MessageRules, schemas: Schemas, visited: set[str] | None = None
) -> Iterator[tuple[FieldRules, Loss]]:
    """A field that has moved, or whose values mean something else, is left to the rules for numbers and types."""
    old_names = {rules.field.name: number for number, rules in old.fields.items()}
    for number, now in new.fields.items():
        was = old.fields.get(number)
        if old_names.get(now.field.name, number) != number or (was and not was.domain.is_like(now.domain)):
            continue
        loss = None
        if now.constraints:
            loss = field_loss(was, now, was is None or _may_lack(old, {number}, by_own_rules=False))
        if loss is None and was and now.descends and not was.descends:
            loss = _loss_inside(was, now, schemas, visited or set())
        if loss:
            yield now, loss


def _loss_inside(old: FieldRules, new: FieldRules, schemas: Schemas, visited: set[str]) -> Loss | None:
    """The field's messages were not validated, and now are."""
    name = new.field.value.type_name
    was, now = schemas.old.message(old.field.value.type_name), schemas.new.message(name)
    if not was or not now or name in visited or name.startswith("google.protobuf."):
        return None
    visited.add(name)
    if now.imported or len(visited) > _MOST_INNER_TYPES:
        return Loss(f"the rules of {name}", None)
    before, after = no_rules(was, schemas.old), rules_of(now, schemas.new, schemas.preferences.options)
    found = (loss for _, loss in losses_by_field(before, after, schemas, visited))
    inner = next(found, None) or next((loss for _, loss in losses_of_message(before, after)), None)
    if inner is None:
        return None
    holder = some_value(old)
    if inner.settings is None or holder is UNSET:
        return Loss(f"{inner.rule} in {name}", None)
    return Loss(f"{inner.rule} in {name}", {old.field.number: _with_message(holder, inner.settings)})


def _with_message(value: Value, settings: Settings) -> Value:
    if isinstance(value, tuple):
        return tuple(_with_message(item, settings) for item in value)
    return settings if value is SOME_MESSAGE else value


def losses_of_message(old: MessageRules, new: MessageRules) -> Iterator[tuple[str, Loss]]:
    """Those that are about several fields, each with the name of its oneof if it has one."""
    for group in new.groups:
        known = group.numbers & old.fields.keys()
        if group.needs_one and _may_lack(old, known, by_own_rules=True):
            yield group.oneof, Loss(group.rule, dict.fromkeys(known, UNSET))
        elif not group.oneof and (settings := _two_of(old, group)):  # Joining a real oneof has a rule of its own.
            yield "", Loss(group.rule, settings)
    for clause in new.unread:
        if not any(earlier.alternatives <= clause.alternatives for earlier in old.clauses):
            yield "", Loss(clause.rule, None)


def _may_lack(rules: MessageRules, numbers: Collection[int], by_own_rules: bool) -> bool:
    """Whether none of the fields need be set. Only `by_own_rules` are the fields' constraints asked too."""
    if any(group.needs_one and group.numbers.issubset(numbers) for group in rules.groups):
        return False
    fields = [rules.fields[number] for number in numbers]
    return not any(of.field.required or (by_own_rules and of.needs_value) for of in fields)


def _two_of(old: MessageRules, group: Group) -> Settings | None:
    for pair in combinations(sorted(group.numbers & old.fields.keys()), 2):
        if not any(earlier.numbers.issuperset(pair) for earlier in old.groups):
            settings = {number: some_value(old.fields[number]) for number in pair}
            if UNSET not in settings.values():
                return settings
    return None
