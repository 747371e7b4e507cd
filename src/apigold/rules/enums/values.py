"""Rules for an enum value's number and names."""

from collections.abc import Iterator

from apigold.base.breaks import BACKWARD, FORWARD, JSON_BOTH, SAFE, SOURCE, WIRE_BOTH, Breaks, data_breaks
from apigold.compare.change import Change
from apigold.compare.claims import Claim
from apigold.compare.enums import EnumPair, MovedValue, ReusedValueNumber, ValuePair
from apigold.rules import advice
from apigold.rules.rule import ADDITION, Rule
from apigold.schema.model import Enum

EXAMPLE_USER = "\nmessage Order { optional State state = 1; }"

ENUM_VALUE_NUMBER_CHANGED = Rule(
    id="enum-value-number-changed",
    severity="error",
    summary="An enum value moves to another number, or two swap theirs",
    explanation="Binary data holds the number, so stored values read as something else.",
    remedy="Put the number back. Values may be declared in any order.",
    before="enum State { NEW = 0; PAID = 1; }" + EXAMPLE_USER,
    after="enum State { NEW = 0; PAID = 2; }" + EXAMPLE_USER,
)


@ENUM_VALUE_NUMBER_CHANGED.checks(MovedValue)
def number_changed(pair: MovedValue) -> Iterator[Change]:
    old, new, name, was, now = pair.enum.old, pair.enum.new, pair.name, pair.old_number, pair.new_number
    breaks = WIRE_BOTH | data_breaks("json", _is_misread(name, old, new), _is_misread(name, new, old))
    if 0 in (was, now) and not old.closed:  # JSON leaves the default out, and so depends on which value is zero.
        breaks |= JSON_BOTH
    said, fix, left = f"moved from number {was} to {now}", f"restore `{name} = {was};`", [was]
    if pair.partner:
        said += f", swapping with {pair.partner}"
        fix += f" and `{pair.partner} = {now};`"
        left.append(now)
    fix += advice.after_moving_back(pair.enum.numbering, was, now)
    if pair.partner:
        fix += _declaring_first(pair.enum, (name, pair.partner))
    ties = advice.ties_of_move(pair.enum.numbering, name, was, now, is_swap=bool(pair.partner))
    yield pair.change(said, breaks, fix, retires=pair.enum.retirements(left), ties=ties)


def _declaring_first(enum: EnumPair, renumbered: tuple[str, ...]) -> str:
    """Words to end advice that renumbers the first value, which is the default and in an open enum must be zero."""
    was, now = enum.old.values[0], enum.new.values[0]
    if now.name not in renumbered or now.name == was.name or now.number != was.number:
        return ""
    return f", and declare {was.name} first"


def _is_misread(name: str, writer: Enum, reader: Enum) -> bool:
    """JSON has a number's first name, which the reader may not know, or may know as another value."""
    written = reader.by_name.get(writer.names_at[writer.by_name[name].number][0])
    return written is None or written.number != reader.by_name[name].number


ENUM_VALUE_NUMBER_REUSED = Rule(
    id="enum-value-number-reused",
    severity="error",
    summary="An enum value takes a number that another value had",
    explanation="Stored data still means the old value by it. The ledger remembers every number that left, so this is "
    "caught however much later it happens.",
    remedy="Leave existing values at their numbers, and give the new value a free one.",
    before="enum State { NEW = 0; SENT = 1; }" + EXAMPLE_USER,
    after="enum State { NEW = 0; PAID = 1; SENT = 2; }" + EXAMPLE_USER,
    explains=(ADDITION,),
)


@ENUM_VALUE_NUMBER_REUSED.checks(ReusedValueNumber)
def reused_at_once(pair: ReusedValueNumber) -> Iterator[Change]:
    number, was = pair.number, pair.enum.old.names_at[pair.number][0]
    fix = advice.way_off(
        pair.numbering, pair.name
    )  # A value that only moved is put back by the fix of its own finding.
    if pair.gone == pair.enum.old.names_at[number]:
        # An open enum cannot do without a value for zero.
        is_needed = (number == 0 and not pair.enum.new.closed) or (pair.enum.new.closed and pair.enum.required_user)
        keeping = f"restore `{was} = {number};`" if is_needed else advice.reserving(pair.numbering, number, was)
        fix += f", and {keeping}"
    fix += _declaring_first(pair.enum, (pair.name,))
    breaks = BACKWARD | FORWARD | (SOURCE if pair.gone else SAFE)
    yield pair.change(f"takes number {number}, which was {was}", breaks, fix, retires=pair.enum.retirements([number]))


@ENUM_VALUE_NUMBER_REUSED.checks(Claim)
def reused_later(claim: Claim) -> Iterator[Change]:
    retired, numbering = claim.reuses, claim.owner.numbering
    if retired is None or claim.field:
        return
    reserving = advice.reserving(numbering, claim.number, None if retired.name in numbering.new.names else retired.name)
    said = f"takes number {claim.number}, which was {retired.name} until it was retired"
    fix = f"{advice.way_off_claim(claim)}, and {reserving}"
    yield claim.change(said, WIRE_BOTH, fix, steps=numbering.steps_filling(claim.number))


ENUM_VALUE_RENAMED = Rule(
    id="enum-value-renamed",
    severity="error",
    summary="A number is written under a new name, or loses an alias",
    explanation="JSON holds the first name declared for a number, and breaks unless the other side knows that name. A "
    "reused number looks just like a rename, so that never drops below a warning.",
    remedy="Keep the old name first, and add the new one after it with `option allow_alias = true;`. If the meaning "
    "is new, reserve the number and take a free one.",
    before="enum State { NEW = 0; PAID = 1; }" + EXAMPLE_USER,
    after="enum State { NEW = 0; SETTLED = 1; }" + EXAMPLE_USER,
)


@ENUM_VALUE_RENAMED.checks(ValuePair)
def renamed(pair: ValuePair) -> Iterator[Change]:
    number, was, now = pair.number, pair.old_name, pair.name
    if not (breaks := renaming_breaks(pair)):
        return
    if was == now:
        alias = pair.gone[0]
        said, fix = f"was removed as an alias of {now}", f"restore `{alias} = {number};`"
        yield pair.change(said, breaks, fix, symbol=f"{pair.enum.symbol}.{alias}", probes=())
    else:
        # A number that was given to a new value looks just the same.
        could_be_reuse = was in pair.gone and now in pair.fresh
        fix = _keeping_the_name(pair, could_be_reuse)
        yield pair.change(f"(number {number}) was written as {was}", breaks, fix, may_be_reuse=could_be_reuse)


def _keeping_the_name(pair: ValuePair, could_be_reuse: bool) -> str:
    numbering, number, was, now = pair.numbering, pair.number, pair.old_name, pair.name
    freeing = advice.freeing(numbering, number, was)
    if advice.is_reserved(numbering, now):
        return f"restore the name {was}{freeing}, and {advice.reserving(numbering, None, now)}"
    fix = f"declare `{was} = {number};` first, with `option allow_alias = true;` and `{now} = {number};` after it"
    fix += freeing
    if could_be_reuse and (number != 0 or pair.enum.new.closed):  # An open enum cannot reserve zero.
        fix += f"; if {now} is a new value, give it {numbering.free_number()}"
        fix += f" and {advice.reserving(numbering, number, was)}"
    return fix


def renaming_breaks(pair: ValuePair) -> Breaks:
    breaks = data_breaks("json", backward=pair.old_name in pair.gone, forward=pair.name in pair.fresh)
    return breaks | SOURCE if pair.gone else breaks
