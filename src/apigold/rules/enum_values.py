"""Rules for enum values. A value is known by its name if the name survives, otherwise by its number."""

from collections.abc import Callable, Iterable, Iterator

from apigold.ledger import Retired
from apigold.rules.change import (
    BACKWARD,
    FORWARD,
    JSON,
    JSON_BOTH,
    SAFE,
    SOURCE,
    WIRE,
    WIRE_BOTH,
    Breaks,
    Change,
    Hop,
    Probe,
    Rule,
    data_breaks,
)
from apigold.rules.numbering import Numbering
from apigold.rules.reserved import use_of_reserved
from apigold.schema.model import Enum

_USER = "\nmessage Order { optional State state = 1; }"
ENUM_VALUE_NUMBER_CHANGED = Rule(
    "enum-value-number-changed",
    "error",
    "An enum value moves to another number, or two swap theirs",
    "Binary data holds the number, so stored values read as something else.",
    "Put the number back. Values may be declared in any order.",
    before="enum State { NEW = 0; PAID = 1; }" + _USER,
    after="enum State { NEW = 0; PAID = 2; }" + _USER,
)
ENUM_VALUE_NUMBER_REUSED = Rule(
    "enum-value-number-reused",
    "error",
    "An enum value takes a number that another value had",
    "Stored data still means the old value by it. The ledger remembers every number that left, so this is caught "
    "however much later it happens.",
    "Leave existing values at their numbers, and give the new value a free one.",
    before="enum State { NEW = 0; SENT = 1; }" + _USER,
    after="enum State { NEW = 0; PAID = 1; SENT = 2; }" + _USER,
)
ENUM_VALUE_RENAMED = Rule(
    "enum-value-renamed",
    "error",
    "A number is written under a new name, or loses an alias",
    "JSON holds the first name declared for a number, and breaks unless the other side knows that name.",
    "Keep the old name first, and add the new one after it with `option allow_alias = true;`.",
    before="enum State { NEW = 0; PAID = 1; }" + _USER,
    after="enum State { NEW = 0; SETTLED = 1; }" + _USER,
)
ENUM_VALUE_REMOVED = Rule(
    "enum-value-removed",
    "error",
    "An enum value is removed, and its number or name is left free, or a required field may hold it",
    "Nothing stops a later value from taking the number (wire) or the name (JSON).",
    "Reserve the number and the name; `apigold --fix` does that.",
    before="enum State { NEW = 0; PAID = 1; }" + _USER,
    after="enum State { NEW = 0; }" + _USER,
)
ENUM_VALUE_RETIRED = Rule(
    "enum-value-retired",
    "warning",
    "An enum value is removed, with its number and name reserved",
    "This is the safe way to remove a value. An open enum keeps the stored number; a closed one reads it as unset.",
    "Make sure that no code uses the value, and for a closed enum that no stored data holds it.",
    before="enum State { NEW = 0; PAID = 1; }" + _USER,
    after='enum State { NEW = 0; reserved 1; reserved "PAID"; }' + _USER,
)
CLOSED_ENUM_VALUE_ADDED = Rule(
    "closed-enum-value-added",
    "warning",
    "A value is added to a closed enum",
    "Old readers see the field as unset. It is an error where a required field has this type, since they then reject "
    "the message.",
    "Update the readers before anything writes the new value.",
    before='syntax = "proto2";\nenum State { NEW = 0; }' + _USER,
    after='syntax = "proto2";\nenum State { NEW = 0; PAID = 1; }' + _USER,
)
ENUM_VALUE_ADDED = Rule(
    "enum-value-added",
    "info",
    "A value is added to an open enum, or an alias after a value",
    "Old binary readers keep the number.",
    "",
    before="enum State { NEW = 0; }",
    after="enum State { NEW = 0; PAID = 1; }",
)


def value_changes(old: Enum, new: Enum, numbering: Numbering, users: Callable[[], list[Hop]]) -> Iterator[Change]:
    values = _Values(old, new, numbering, users)
    yield from values.moves()
    for number in dict.fromkeys([*old.names_at, *new.names_at]):
        yield from values.changes_at(number)


def retirements(enum: Enum, owner: str, numbers: Iterable[int]) -> tuple[tuple[str, Retired], ...]:
    return tuple((owner, Retired(number, enum.names_at[number][0], "")) for number in numbers)


def _is_misread(name: str, writer: Enum, reader: Enum) -> bool:
    written = reader.by_name.get(writer.names_at[writer.by_name[name].number][0])
    return written is None or written.number != reader.by_name[name].number


class _Values:
    def __init__(self, old: Enum, new: Enum, numbering: Numbering, users: Callable[[], list[Hop]]) -> None:
        self.old, self.new, self.numbering, self.users = old, new, numbering, users

    def moves(self) -> Iterator[Change]:
        moved: dict[tuple[int, int], str] = {}
        for value in self.old.values:
            if (heir := self.new.by_name.get(value.name)) and heir.number != value.number:
                moved.setdefault((value.number, heir.number), value.name)
        for (was, now), name in moved.items():
            partner = moved.get((now, was))
            if partner and now > was:
                continue
            # Where zero is the default, JSON leaves it out, and so holds the number too.
            breaks = WIRE_BOTH | (JSON_BOTH if 0 in (was, now) and not self.old.closed else SAFE)
            # JSON has a number's first name, which the other side may not know, or may know as another value.
            breaks |= data_breaks("json", _is_misread(name, self.old, self.new), _is_misread(name, self.new, self.old))
            said = f"moved from number {was} to {now}" + f", swapping with {partner}" * bool(partner)
            fix = f"restore `{name} = {was};`" + f" and `{partner} = {now};`" * bool(partner)
            change = self._change(ENUM_VALUE_NUMBER_CHANGED, name, said, breaks, [was, now], [], fix)
            yield change._replace(retires=self._retiring([was, now] if partner else [was]))

    def changes_at(self, number: int) -> Iterator[Change]:
        was, now = self.old.names_at.get(number, []), self.new.names_at.get(number, [])
        gone = [name for name in was if name not in self.new.by_name]
        fresh = [name for name in now if name not in self.old.by_name]
        claims = [claim for name in now if (claim := self._claim(number, name))]
        yield from claims
        if not was:
            if fresh and not claims:
                yield self._added(number, fresh[0])
        elif not now:
            if gone:
                yield self._removed(number, gone)
        elif set(was) & set(now) or (gone, fresh) == (was, now):
            if gone or fresh:
                yield self._renamed(number, gone, fresh)
        elif gone or fresh:
            kept = self.numbering.reserving(number, was[0]) if was[0] in gone else f"{was[0]} = {number};"
            fix = f"keep `{kept}` and give {now[0]} {self.numbering.free_number()}"
            said, breaks = f"takes number {number}, which was {was[0]}", BACKWARD | FORWARD | (SOURCE if gone else SAFE)
            change = self._change(ENUM_VALUE_NUMBER_REUSED, now[0], said, breaks, [number], gone, fix, unrelated=True)
            yield change._replace(retires=self._retiring([number]))

    def _claim(self, number: int, name: str) -> Change | None:
        """Whether the value has a number or name that is not its to have."""
        numbering, names = self.numbering, self.new.names_at[number]
        retired = numbering.retired.get(number)
        if retired and not numbering.new.reserves(number) and name not in self.new.reserved_names:
            if retired.name in names or name != names[0]:
                return None
            if not numbering.is_recorded(number, is_new=number not in self.old.names_at):
                said = f"takes number {number}, which was {retired.name} until it was retired"
                kept = numbering.reserving(number, None if retired.name in self.new.by_name else retired.name)
                fix = f"keep `{kept}` and give {name} {numbering.free_number()}"
                change = self._change(ENUM_VALUE_NUMBER_REUSED, name, said, WIRE_BOTH, [], [], fix)
                return change._replace(steps=numbering.occupation(number), probes=())
        return use_of_reserved(numbering, f"{numbering.name}.{name}", number, name)

    def _added(self, number: int, name: str) -> Change:
        if not self.old.closed:
            return self._change(ENUM_VALUE_ADDED, name, f"was added as {number}", SAFE, [number], [], None)
        required = self._required_user()
        outcome = f"reject messages where {required} has it" if required else "read it as unset"
        said, fix = (
            f"was added as {number} to a closed enum; old readers {outcome}",
            "update all readers before writing it",
        )
        change = self._change(CLOSED_ENUM_VALUE_ADDED, name, said, FORWARD, [number], [], fix)
        return change._replace(severity="error" if required else None)

    def _removed(self, number: int, names: list[str]) -> Change:
        missing = self.numbering.missing_reservation(number, names)
        rule, said, fix = ENUM_VALUE_REMOVED, f"(number {number}) was removed", None
        breaks = SOURCE | (BACKWARD if self.new.closed else SAFE)
        if missing:
            breaks |= (WIRE if missing.numbers else SAFE) | (JSON if missing.names else SAFE)
            left = ["number"] * len(missing.numbers) + ["name"] * bool(missing.names)
            said += f" without reserving its {' and '.join(left)}"
            fix = f"add `{self.numbering.spelled(missing)}` to {self.numbering.name}"
        if self.new.closed and (required := self._required_user()):
            said += f", so messages where {required} has it are rejected"
            fix, missing = f"keep `{names[0]} = {number} [deprecated = true];`", None
        elif not missing:
            rule, said = ENUM_VALUE_RETIRED, f"{said}, and is reserved"
        change = self._change(rule, names[0], said, breaks, [number], names, fix)
        return change._replace(retires=self._retiring([number]), reservation=missing)

    def _renamed(self, number: int, gone: list[str], fresh: list[str]) -> Change:
        was, now = self.old.names_at[number][0], self.new.names_at[number][0]
        breaks = data_breaks("json", was in gone, now in fresh) | (SOURCE if gone else SAFE)
        if not breaks:
            return self._change(ENUM_VALUE_ADDED, fresh[0], f"was added as an alias of {now}", SAFE, [number], [], None)
        if was == now:
            said, fix = f"was removed as an alias of {now}", f"keep `{gone[0]} = {number};`"
            return self._change(ENUM_VALUE_RENAMED, gone[0], said, breaks, [number], gone, fix)
        fix = f"keep `{was} = {number};` first, with `option allow_alias = true;` and `{now} = {number};` after it"
        return self._change(
            ENUM_VALUE_RENAMED, now, f"(number {number}) was written as {was}", breaks, [number], gone, fix
        )

    def _required_user(self) -> str | None:
        return next((f.full_name for hop in self.users() for f in (hop.new, hop.old) if f and f.required), None)

    def _retiring(self, numbers: list[int]) -> tuple[tuple[str, Retired], ...]:
        """A number that one of its names keeps has not left."""
        left = [n for n in numbers if not set(self.old.names_at[n]) & set(self.new.names_at.get(n, ()))]
        return retirements(self.old, self.numbering.name, left)

    def _change(
        self,
        rule: Rule,
        name: str,
        said: str,
        breaks: Breaks,
        numbers: list[int],
        names: list[str],
        fix: str | None,
        unrelated: bool = False,
    ) -> Change:
        symbol, steps = f"{self.numbering.name}.{name}", self.numbering.steps(numbers, names)
        users = self.users()[:3] if any(direction for _, direction in breaks) else []
        probes = tuple(Probe((hop,), enum_numbers=tuple(numbers), unrelated=unrelated) for hop in users)
        return Change(rule, symbol, self.numbering.file, f"{symbol} {said}", breaks, steps, fix, probes)
