"""Rules for reserved numbers and names, and for extension ranges."""

from collections.abc import Collection, Iterator

from apigold import ledger
from apigold.rules.change import JSON, SAFE, WIRE, Change, Reservation, Rule, Step
from apigold.rules.numbering import Numbering
from apigold.schema import intervals, proto_text
from apigold.schema.intervals import Intervals
from apigold.schema.model import MAX_FIELD_NUMBER, Message

RESERVED_NUMBER_USED = Rule(
    "reserved-number-used",
    "error",
    "A field or enum value takes a reserved number",
    "The number was reserved because stored data or deployed code still uses it for something else.",
    "Keep the reservation, and take a free number.",
    before="message Order { reserved 2; }",
    after="message Order { bool gift = 2; }",
)
RESERVED_NAME_USED = Rule(
    "reserved-name-used",
    "error",
    "A field or enum value takes a reserved name",
    "Stored JSON and text may still hold that name, with its former meaning.",
    "Keep the reservation, and choose another name.",
    before='message Order { reserved "gift"; }',
    after="message Order { bool gift = 2; }",
)
RESERVED_REMOVED = Rule(
    "reserved-removed",
    "error",
    "A reservation is dropped or shrunk",
    "Nothing then stops the number or name from being used again. Splitting, merging or respelling "
    "ranges is no change.",
    "Put the reservation back; `apigold --fix` does that.",
    before="message Order { reserved 5 to 10; }",
    after="message Order { reserved 5 to 9; }",
)
RESERVED_ADDED = Rule(
    "reserved-added",
    "info",
    "A free number or name is reserved",
    "It breaks nothing.",
    "",
    before="message Order {}",
    after="message Order { reserved 5; }",
)
EXTENSION_RANGE_REMOVED = Rule(
    "extension-range-removed",
    "error",
    "An extension range is dropped or shrunk",
    "Other schemas may have extensions at those numbers, which are now free for fields.",
    "Put the range back.",
    before='syntax = "proto2";\nmessage Order { extensions 100 to 199; }',
    after='syntax = "proto2";\nmessage Order { extensions 100 to 149; }',
)

_MOST_SINGLE_STEPS = 64


def use_of_reserved(numbering: Numbering, symbol: str, number: int, name: str | None) -> Change | None:
    """For a number or name that is new in this message or enum, or that it reserves and uses at once."""
    old, new = numbering.old, numbering.new
    takes_number = new.reserves(number) or (old.reserves(number) and number not in old.numbers)
    takes_name = name in new.owner.reserved_names or (name in old.owner.reserved_names and name not in old.names)
    if not takes_number and not takes_name:
        return None
    steps, short = numbering.steps([number], [name] if name else []), symbol.rpartition(".")[2]
    kept = numbering.reserving(number if takes_number else None, name if takes_name else None)
    if takes_number:
        message = f"{symbol} takes number {number}{' and a name, which were' if takes_name else ', which was'} reserved"
        fix = f"keep `{kept}` and give {short} {'another name and ' * takes_name}{numbering.free_number()}"
        return Change(
            RESERVED_NUMBER_USED, symbol, numbering.file, message, WIRE | (JSON if takes_name else SAFE), steps, fix
        )
    fix = f"keep `{kept}` and give {short} another name"
    return Change(
        RESERVED_NAME_USED, symbol, numbering.file, f"{symbol} takes a name that was reserved", JSON, steps, fix
    )


def reservation_changes(numbering: Numbering) -> Iterator[Change]:
    """Numbers and names that went to or came from a field are that field's change."""
    old, new, name = numbering.old, numbering.new, numbering.name
    if (old.owner.reserved, old.owner.reserved_names) == (new.owner.reserved, new.owner.reserved_names):
        return
    for rule, first, second in ((RESERVED_REMOVED, old, new), (RESERVED_ADDED, new, old)):
        numbers = intervals.minus(
            intervals.minus(first.owner.reserved, second.owner.reserved),
            intervals.of_numbers(old.numbers | new.numbers),
        )
        names = tuple(sorted(first.owner.reserved_names - second.owner.reserved_names - old.names - new.names))
        if not numbers and not names:
            continue
        reservation = Reservation(name, numbers, names)
        listed = ", ".join(
            filter(None, [intervals.spelled(numbers, proto_text.top_number(new.owner)), *(f'"{n}"' for n in names)])
        )
        states = (ledger.RESERVED, ledger.FREE) if rule is RESERVED_REMOVED else (ledger.FREE, ledger.RESERVED)
        steps = (*_range_steps(name, "", numbers, *states), *numbering.steps((), names))
        if rule is RESERVED_ADDED:
            yield Change(rule, name, numbering.file, f"{name} now reserves {listed}", SAFE, steps)
        else:
            breaks = (WIRE if numbers else SAFE) | (JSON if names else SAFE)
            fix = f"put back `{numbering.spelled(reservation)}`"
            message = f"{name} no longer reserves {listed}"
            yield Change(rule, name, numbering.file, message, breaks, steps, fix, reservation=reservation)


def extension_range_changes(old: Message, new: Message, former_extensions: Collection[int]) -> Iterator[Change]:
    """`former_extensions` are numbers that passed from an extension to a field."""
    lost = intervals.minus(old.extension_ranges, new.extension_ranges)
    if lost := intervals.minus(lost, intervals.of_numbers(former_extensions)):
        listed, name = intervals.spelled(lost, MAX_FIELD_NUMBER), new.full_name
        steps = _range_steps(name, "extensions ", lost, "open", "closed")
        message, fix = f"{name} no longer allows extensions at {listed}", f"put back `extensions {listed};`"
        if takers := [field.name for field in new.fields if intervals.contains(lost, field.number)]:
            fix += f", and give {', '.join(takers)} another number"
        yield Change(EXTENSION_RANGE_REMOVED, name, new.file.name, message, WIRE, steps, fix)


def _range_steps(owner: str, prefix: str, spans: Intervals, before: str, after: str) -> tuple[Step, ...]:
    """Number by number where they are few, so that two accepted cuts of one range add up."""
    if sum(last - first + 1 for first, last in spans) <= _MOST_SINGLE_STEPS:
        spans = tuple((number, number) for first, last in spans for number in range(first, last + 1))
    return tuple(Step(owner, prefix + intervals.spelled((span,), top=-1), before, after) for span in spans)
