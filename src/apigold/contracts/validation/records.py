"""Checks a stored record against one version's validation rules. It reports only what is certainly refused."""

from collections.abc import Collection
from typing import Any

from apigold.contracts.validation.constraints import Case, in_case
from apigold.contracts.validation.domains import from_runtime
from apigold.contracts.validation.reading import FieldRules, MessageRules


def field_violation(rules: FieldRules, value: Any) -> str | None:
    """Return the first rule that a field's value breaks, such as `string.min_len = 3`, or None.

    `value` comes from the protobuf runtime, and is None if the field is not set. The caller must check any messages
    inside it.
    """
    held, case = rules.default, Case.UNSET
    if value is not None:
        held = from_runtime(value, rules.domain)
        if held != rules.domain.zero:
            case = Case.OTHER
        elif rules.field.has_presence:
            case = Case.ZERO
    return next((c.rule for c in in_case(case, rules.constraints) if c.holds(held) is False), None)


def message_violation(rules: MessageRules, set_numbers: Collection[int]) -> str | None:
    """Return the first oneof rule that a record breaks, or None. `set_numbers` are those of its fields that are set."""
    for group in rules.groups:
        count = len(group.numbers.intersection(set_numbers))
        if count > 1 or (count == 0 and group.needs_one):
            return f"oneof {group.oneof}: {group.rule}" if group.oneof else group.rule
    return None
