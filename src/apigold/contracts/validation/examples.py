"""Writes a witness: a whole message with the value that is refused, and with the other fields it needs to be valid."""

import contextlib
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from apigold.base.results import Witness
from apigold.base.text_tree import quote
from apigold.contracts.patterns.syntax import UndecidedError
from apigold.contracts.validation.domains import FLOATS, SECOND, SOME_MESSAGE, TEXTS, TIMES, Domain, Value, float_at
from apigold.contracts.validation.reading import FieldRules, MessageRules
from apigold.contracts.validation.search import valid_values
from apigold.schema.index import Schema
from apigold.schema.model import Field, Message

UNSET = object()
# This maps a message's field numbers to values. The value of a message field may be such a mapping too.
FieldValues = dict[int, Value]

_VARINT, _FIXED64, _LENGTH, _START_GROUP, _END_GROUP, _FIXED32 = range(6)
_FIXED = {"float": "<f", "double": "<d", "fixed32": "<I", "sfixed32": "<i", "fixed64": "<Q", "sfixed64": "<q"}
_DEEPEST, _LARGEST_FILLER = 20, 10_000
# Every witness repeats the fields that its message requires. If it requires more than this many, they are left out.
_MOST_NEEDED = 200


class _Written(NamedTuple):
    """Holds one message or field in two encodings: text format and the wire format."""

    text: str
    data: bytes


def some_value(rules: FieldRules) -> Value:
    """Return a valid value that makes the field count as set, or `UNSET` if none is found."""
    with contextlib.suppress(UndecidedError):
        for value in valid_values(rules.domain, rules.constraints):
            if rules.field.has_presence or value != rules.domain.zero:
                return value
    return UNSET


class WitnessWriter:
    """Writes messages of one version of the schema, in text format and in the wire format."""

    def __init__(self, schema: Schema, rules_of: Callable[[Message], MessageRules]) -> None:
        self._schema, self._rules_of = schema, rules_of
        self._depth = 0
        self._needed: dict[str, FieldValues | None] = {}
        self._plain: dict[str, _Written] = {}

    def witness(self, message: Message, values: FieldValues, read: str, direction: str = "backward") -> Witness:
        """Build a witness that has these field values. `read` says what happens when the other version reads it."""
        text, data = self._message(message, values)
        written = text or "# no field set"
        if self._needed_in(message) is None:
            written += " # and a valid value for each other field that needs one"
        return Witness(
            encoding="wire", direction=direction, type=message.full_name, written=written, data=data.hex(), read=read
        )

    def _message(self, message: Message, values: FieldValues) -> _Written:
        rules = self._rules_of(message)
        if (needed := self._needed_in(message)) is not None:
            values = _with_required_oneofs(needed | values, rules)
        parts = [part for number in sorted(values) for part in self._field(rules.fields[number], values[number])]
        return _joined(parts)

    def _needed_in(self, message: Message) -> FieldValues | None:
        """Return a valid value for each field that must be set, or None if there are too many such fields."""
        if message.full_name not in self._needed:
            rules = self._rules_of(message)
            fields = {number: each for number, each in rules.fields.items() if each.field.required or each.needs_value}
            is_few = len(fields) + len(rules.groups) <= _MOST_NEEDED
            self._needed[message.full_name] = {n: some_value(each) for n, each in fields.items()} if is_few else None
        return self._needed[message.full_name]

    def _field(self, rules: FieldRules, value: Value) -> Iterator[_Written]:
        field, domain = rules.field, rules.domain
        if value is UNSET:
            return
        if field.entry:
            for key, item in value:
                entry = [self._one(field.key, domain.parts[0], key), self._one(field.value, domain.parts[1], item)]
                yield _nested(field, _joined(entry))
        elif field.repeated:
            yield from (self._one(field, domain.parts[0], item) for item in value)
        else:
            yield self._one(field, domain, value)

    def _one(self, field: Field, domain: Domain, value: Value) -> _Written:
        """Write one occurrence of a field: a singular value, a list's item, or a map's key or value."""
        if field.kind != "message":
            enum = self._schema.enum(field.type_name) if field.type_name else None
            written = _scalar(field.name, field.number, field.kind, value)
            if enum and value in enum.names_at:
                return written._replace(text=f"{field.name}: {enum.names_at[value][0]}")
            return written
        if domain.kind != "message":
            return _nested(field, _joined(_well_known(domain.kind, value)))
        message = self._schema.message(field.type_name)
        if message is None:
            return _nested(field, _joined([]))
        return _nested(field, self._any_valid(message) if value is SOME_MESSAGE else self._message(message, value))

    def _any_valid(self, message: Message) -> _Written:
        """Write any valid message of this type. It stays empty if it would contain itself, or be too deep or large."""
        name = message.full_name
        if name not in self._plain and self._depth < _DEEPEST:
            self._plain[name] = _joined([])
            self._depth += 1
            if len((written := self._message(message, {})).data) <= _LARGEST_FILLER:
                self._plain[name] = written
            self._depth -= 1
        return self._plain.get(name, _joined([]))


def _with_required_oneofs(values: FieldValues, rules: MessageRules) -> FieldValues:
    """Add a value for one field of each required oneof that has none set yet."""
    values = dict(values)
    for group in rules.groups:
        taken = {number for number, value in values.items() if value is not UNSET}
        if not group.needs_one or group.numbers & taken:
            continue
        excluded = {number for other in rules.groups if other.numbers & taken for number in other.numbers}
        # Try scalars first, since a message may have required fields of its own.
        free = sorted(group.numbers - excluded - values.keys(), key=lambda n: (rules.fields[n].field.type_name, n))
        for number in free:
            if (value := some_value(rules.fields[number])) is not UNSET:
                values[number] = value
                break
    return values


def _well_known(kind: str, value: Value) -> list[_Written]:
    """Write the fields of a well-known type, such as a `Duration` or a wrapper, that holds the value."""
    if kind == "field_mask":
        return [_scalar("paths", 1, "string", path) for path in value]
    if kind in TIMES:
        seconds, nanos = divmod(value, SECOND)
        if kind == "duration" and seconds < 0 and nanos:  # A duration's seconds and nanos must have the same sign.
            seconds, nanos = seconds + 1, nanos - SECOND
        members = [("seconds", 1, "int64", seconds), ("nanos", 2, "int32", nanos)]
    else:
        members = [("type_url", 1, "string", value) if kind == "any" else ("value", 1, kind, value)]
    return [_scalar(*member) for member in members if member[-1]]


def _scalar(name: str, number: int, kind: str, value: Value) -> _Written:
    if kind in TEXTS:
        raw = value.encode("latin-1" if kind == "bytes" else "utf-8")
        return _Written(f"{name}: {quote(raw)}", _tag(number, _LENGTH) + _varint(len(raw)) + raw)
    if kind in FLOATS:
        value = float_at(value, kind)
    text = f"{name}: {('false', 'true')[value] if kind == 'bool' else value}"
    if kind in _FIXED:
        raw = struct.pack(_FIXED[kind], value)
        return _Written(text, _tag(number, _FIXED32 if len(raw) == 4 else _FIXED64) + raw)
    if kind.startswith("sint"):
        value = (value << 1) ^ (value >> 63)
    return _Written(text, _tag(number, _VARINT) + _varint(value % 2**64))


def _nested(field: Field, inner: _Written) -> _Written:
    body = f"{{ {inner.text} }}" if inner.text else "{ }"
    if not field.delimited:
        return _Written(f"{field.name} {body}", _tag(field.number, _LENGTH) + _varint(len(inner.data)) + inner.data)
    type_name = field.type_name.rpartition(".")[2]  # Text format calls a group by the name of its type.
    name = type_name if type_name.lower() == field.name else field.name
    return _Written(f"{name} {body}", _tag(field.number, _START_GROUP) + inner.data + _tag(field.number, _END_GROUP))


def _joined(parts: list[_Written]) -> _Written:
    return _Written(" ".join(part.text for part in parts), b"".join(part.data for part in parts))


def _tag(number: int, wire_type: int) -> bytes:
    return _varint(number << 3 | wire_type)


def _varint(number: int) -> bytes:
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*data, number])
