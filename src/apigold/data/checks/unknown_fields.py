"""Finds the field numbers that records hold but the old schema does not know, which fields removed long ago leave."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from google.protobuf.unknown_fields import UnknownFieldSet

from apigold.base import limits
from apigold.data.checks.columns import at_rows, column_of
from apigold.data.checks.payloads import payloads_in
from apigold.data.checks.plan import MessagePlan, Planner
from apigold.schema.model import Field

_VARINT, _I64, _LENGTH, _GROUP, _I32 = 0, 1, 2, 3, 5
_WIRE_TYPES = {"string": _LENGTH, "bytes": _LENGTH, "message": _LENGTH}
_WIRE_TYPES |= dict.fromkeys(("double", "fixed64", "sfixed64"), _I64)
_WIRE_TYPES |= dict.fromkeys(("float", "fixed32", "sfixed32"), _I32)
_TAG = attrgetter("field_number", "wire_type")


class UnknownField(NamedTuple):
    owner: MessagePlan
    number: int
    wire_type: int
    records: list[int]

    def fits(self, field: Field) -> bool:
        """Return whether the given field could have written this one, judging by the wire type."""
        own = _GROUP if field.delimited else _WIRE_TYPES.get(field.kind, _VARINT)
        return self.wire_type == own or (field.repeated and self.wire_type == _LENGTH)


def has_unknown_fields(message_class: Any, encoded: bytes) -> bool:
    """Return whether the encoded message has an unknown field at any depth, except inside an `Any`."""
    message = message_class.FromString(encoded)
    message.DiscardUnknownFields()
    known = message.SerializePartialToString()
    if known == encoded:
        return False
    # The bytes may differ only in their order or in explicit zeros, so compare two fresh encodings.
    return len(known) != len(message_class.FromString(encoded).SerializePartialToString())


def unknown_fields(
    plan: MessagePlan, records: Sequence[int], messages: Sequence[Any], planner: Planner, depth: int = 0
) -> Iterator[UnknownField]:
    if not messages or not plan.has_change or depth > limits.NESTING:
        return
    if plan.is_any:
        for _, inner, column in payloads_in(messages, planner, planner.old):
            if inner:
                yield from unknown_fields(inner, at_rows(records, column.rows), column.items, planner, depth + 1)
        return
    holders: dict[tuple[int, int], list[int]] = {}
    for record, unknown in zip(records, map(UnknownFieldSet, messages), strict=True):
        for position in range(len(unknown)):  # Iterating would end in an exception, which costs more than all the rest.
            holders.setdefault(_TAG(unknown[position]), []).append(record)
    yield from (UnknownField(plan, *tag, holding) for tag, holding in holders.items())
    for field in plan.fields:
        if field.inner and field.inner.has_change:
            column = column_of(field.old, messages)
            yield from unknown_fields(field.inner, at_rows(records, column.rows), column.items, planner, depth + 1)
