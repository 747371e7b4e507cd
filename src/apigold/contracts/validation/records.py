"""Checks a stored record against one version's validation rules. It reports only what is certainly refused."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from apigold.contracts.validation.constraints import Case, in_case
from apigold.contracts.validation.domains import from_runtime
from apigold.contracts.validation.reading import MessageRules, rules_of
from apigold.schema.index import Schema
from apigold.schema.model import Field, Message


def field_violation(field: Field, value: Any, is_set: bool, schema: Schema) -> str | None:
    """Return the first rule that the field's value breaks, such as `string.min_len = 3`, or None.

    `value` comes from the protobuf runtime, and is ignored unless `is_set`. The caller must check any messages inside
    it.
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
    """Return the first oneof rule that a record breaks, or None. `set_numbers` are those of its fields that are set."""
    for group in _rules(message, schema).groups:
        count = len(group.numbers.intersection(set_numbers))
        if count > 1 or (count == 0 and group.needs_one):
            return f"oneof {group.oneof}: {group.rule}" if group.oneof else group.rule
    return None


@lru_cache(maxsize=4096)
def _rules(message: Message, schema: Schema) -> MessageRules:
    return rules_of(message, schema)
