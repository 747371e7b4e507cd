"""The numbers and names of one message or enum in both versions: who holds each, and which are safe to hand out."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from apigold import ledger
from apigold.full_names import default_json_name
from apigold.rules.change import Reservation, Step
from apigold.schema import intervals, proto_text
from apigold.schema.model import Enum, Field, Message, Type
from apigold.store.textproto import quote

_KEPT_FOR_PROTOBUF = (19000, 19999)
_NEARBY = 1000


class Slots:
    """One version. A message's extensions count among its fields."""

    def __init__(self, owner: Type, extensions: Iterable[Field] = ()) -> None:
        self.owner = owner
        self.fields: Mapping[int, Field] = {}
        if isinstance(owner, Enum):
            self.numbers, self.names = set(owner.names_at), set(owner.by_name)
        else:
            self.fields = {extension.number: extension for extension in extensions} | dict(owner.by_number)
            self.numbers, self.names = set(self.fields), {field.name for field in owner.fields}

    def reserves(self, number: int) -> bool:
        return intervals.contains(self.owner.reserved, number)

    def number_state(self, number: int) -> str:
        if number not in self.numbers:
            return ledger.RESERVED if self.reserves(number) else ledger.FREE
        if isinstance(self.owner, Enum):
            return f"{', '.join(self.owner.names_at[number])} = {number}"
        return _state(self.fields[number])

    def name_state(self, name: str) -> str:
        if name in self.names:
            return ledger.USED
        return ledger.RESERVED if name in self.owner.reserved_names else ledger.FREE


def _state(field: Field) -> str:
    """All that a break can change, in words that do not depend on the file's syntax."""
    label = "required " if field.required else "optional " * (field.has_presence and field.kind != "message")
    details = [
        f"oneof {field.oneof}" * bool(field.oneof),
        f"default {proto_text.default_text(field)}" * (field.default is not None),
        f"json {quote(field.json_name)}" * (field.json_name != default_json_name(field.name)),
        "any bytes" * any(part.kind == "string" and not part.verifies_utf8 for part in _parts(field)),
    ]
    return ", ".join([f"{label}{proto_text.stored_type(field)} {field.name}", *filter(None, details)])


def _parts(field: Field) -> tuple[Field, ...]:
    return field.entry.fields if field.entry else (field,)


class Numbering:
    def __init__(self, old: Slots, new: Slots, entries: tuple[ledger.Entry, ...]) -> None:
        self.old, self.new = old, new
        self.name, self.file = new.owner.full_name, new.owner.file.name
        self.retired, self.recorded_states = ledger.last_retired(entries), ledger.last_states(entries)
        self._offered: dict[str | int, int | None] = {}

    def steps(self, numbers: Iterable[int], names: Iterable[str] = ()) -> tuple[Step, ...]:
        steps = [Step(self.name, str(n), self.old.number_state(n), self.new.number_state(n)) for n in numbers]
        steps += [Step(self.name, f"name {n}", self.old.name_state(n), self.new.name_state(n)) for n in names]
        return tuple(dict.fromkeys(step for step in steps if step.before != step.after))

    def occupation(self, number: int) -> tuple[Step, ...]:
        """The step that filled a retired number, even where both versions already have it filled."""
        return self.steps([number]) or (Step(self.name, str(number), ledger.FREE, self.new.number_state(number)),)

    def is_recorded(self, number: int, is_new: bool) -> bool:
        """Whether the ledger already has today's use of a retired number."""
        state = self.recorded_states.get(str(number), ledger.FREE)
        return state == self.new.number_state(number) if is_new else state not in (ledger.FREE, ledger.RESERVED)

    def reserving(self, number: int | None, name: str | None) -> str:
        return " ".join(
            proto_text.reservations(self.new.owner.file, str("" if number is None else number), [name] if name else [])
        )

    def missing_reservation(self, number: int, names: Iterable[str]) -> Reservation | None:
        numbers = ((number, number),) * (self.new.number_state(number) == ledger.FREE)
        free_names = tuple(name for name in names if self.new.name_state(name) == ledger.FREE)
        return Reservation(self.name, numbers, free_names) if numbers or free_names else None

    def spelled(self, reservation: Reservation) -> str:
        numbers = intervals.spelled(reservation.numbers, proto_text.top_number(self.new.owner))
        return " ".join(proto_text.reservations(self.new.owner.file, numbers, reservation.names))

    def free_number(self, taker: Field | None = None) -> str:
        """Each field is offered another, so that the remedies of one run do not collide."""
        if taker and taker.is_extension:  # Other schemas may extend the message too.
            return "an extension number that was never used"
        key = taker.name if taker else len(self._offered)
        if key not in self._offered:
            self._offered[key] = next(self._free_numbers, None)
        return f"the free number {self._offered[key]}" if self._offered[key] else "a free number"

    @cached_property
    def _free_numbers(self) -> Iterator[int]:
        used = {*self.old.numbers, *self.new.numbers, *self.retired}
        spans = [*intervals.of_numbers(used)]
        for owner in (self.old.owner, self.new.owner):
            spans += (
                [*owner.reserved, *owner.extension_ranges, _KEPT_FOR_PROTOBUF]
                if isinstance(owner, Message)
                else owner.reserved
            )
        after_the_last = max((number for number in used if number < len(used) + _NEARBY), default=0) + 1
        taken, top = intervals.merged(spans), proto_text.top_number(self.new.owner)
        gaps = intervals.minus(((max(after_the_last, 1), top),), taken) or intervals.minus(((1, top),), taken)
        return (number for first, last in gaps for number in range(first, last + 1))
