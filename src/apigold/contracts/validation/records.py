"""Holding a stored record to one version's validation rules. Only what is certainly refused is reported."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from apigold.contracts.validation.constraints import Case, in_case
from apigold.contracts.validation.domains import from_runtime
from apigold.contracts.validation.reading import MessageRules, rules_of
from apigold.schema.index import Schema
from apigold.schema.model import Field, Message


def field_violation(field: Field, value: Any, is_set: bool, schema: Schema) -> str | None:
    """The first rule that the field breaks, such as `string.min_len = 3`.

    `value` is as the runtime gives it, and is not looked at unless `is_set`. Messages inside it are the caller's to
    visit.
    """
    owner = None if field.is_extension else schema.message(field.owner)
    rules = _rules(owner, schema).fields[field.number] if owner else None
    if rules is None or not rules.constraints:
        return None
    held, case = rules.default, Case.UNSET
    if is_set:
        held = from_runtime(value, rules.domain)
        if held != rules.domain.zero:
            case = Case.OTHER
        elif field.has_presence:
            case = Case.ZERO
    return next((c.rule for c in in_case(case, rules.constraints) if c.holds(held) is False), None)


def message_violation(message: Message, set_numbers: Collection[int], schema: Schema) -> str | None:
    """The first oneof rule that it breaks. `set_numbers` are those of the fields that the runtime lists."""
    for group in _rules(message, schema).groups:
        count = len(group.numbers.intersection(set_numbers))
        if count > 1 or (count == 0 and group.needs_one):
            return f"oneof {group.oneof}: {group.rule}" if group.oneof else group.rule
    return None


@lru_cache(maxsize=4096)
def _rules(message: Message, schema: Schema) -> MessageRules:
    return rules_of(message, schema)
