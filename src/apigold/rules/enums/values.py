"""Rules for enum values."""

from collections.abc import Iterator

from apigold.base.breaks import BACKWARD, FORWARD, JSON_BOTH, SAFE, SOURCE, WIRE_BOTH, Breaks, data_breaks
from apigold.compare.change import Change, Probe
from apigold.compare.claims import Claim
from apigold.compare.enums import AddedValue, MovedValue, RemovedValue, ReusedValueNumber, ValuePair
from apigold.rules import advice
from apigold.rules.enums.closedness import closing_users
from apigold.rules.languages.in_use import titles
from apigold.rules.removal import left_free, restoring
from apigold.rules.rule import ADDITION, Rule
from apigold.schema.model import Enum

_USER = "\nmessage Order { optional State state = 1; }"

ENUM_VALUE_NUMBER_CHANGED = Rule(
    id="enum-value-number-changed",
    severity="error",
    summary="An enum value moves to another number, or two swap theirs",
    explanation="Binary data holds the number, so stored values read as something else.",
    remedy="Put the number back. Values may be declared in any order.",
    before="enum State { NEW = 0; PAID = 1; }" + _USER,
    after="enum State { NEW = 0; PAID = 2; }" + _USER,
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
    ties = advice.ties_of_move(pair.enum.numbering, name, was, now, is_swap=bool(pair.partner))
    yield pair.change(said, breaks, fix, retires=pair.enum.retirements(left), ties=ties)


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
    before="enum State { NEW = 0; SENT = 1; }" + _USER,
    after="enum State { NEW = 0; PAID = 1; SENT = 2; }" + _USER,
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
    before="enum State { NEW = 0; PAID = 1; }" + _USER,
    after="enum State { NEW = 0; SETTLED = 1; }" + _USER,
)


@ENUM_VALUE_RENAMED.checks(ValuePair)
def renamed(pair: ValuePair) -> Iterator[Change]:
    number, was, now = pair.number, pair.old_name, pair.name
    if not (breaks := _renaming_breaks(pair)):
        return
    if was == now:
        alias = pair.gone[0]
        said, fix = f"was removed as an alias of {now}", f"restore `{alias} = {number};`"
        yield pair.change(said, breaks, fix, symbol=f"{pair.enum.symbol}.{alias}", probes=())
    else:
        # A number that was given to a new value looks just the same.
        could_be_reuse = was in pair.gone and now in pair.fresh
        fix, if_unwatched = _keeping_the_name(pair, could_be_reuse), "warning" if could_be_reuse else "info"
        yield pair.change(f"(number {number}) was written as {was}", breaks, fix, severity_if_unwatched=if_unwatched)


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


def _renaming_breaks(pair: ValuePair) -> Breaks:
    breaks = data_breaks("json", backward=pair.old_name in pair.gone, forward=pair.name in pair.fresh)
    return breaks | SOURCE if pair.gone else breaks


ENUM_VALUE_REMOVED = Rule(
    id="enum-value-removed",
    severity="error",
    summary="An enum value is removed, and its number or name is left free, or a required field may hold it",
    explanation="Nothing stops a later value from taking the number (wire) or the name (JSON).",
    remedy="Reserve the number and the name; `apigold --fix` does that.",
    before="enum State { NEW = 0; PAID = 1; }" + _USER,
    after="enum State { NEW = 0; }" + _USER,
)


@ENUM_VALUE_REMOVED.checks(RemovedValue)
def removed(pair: RemovedValue) -> Iterator[Change]:
    if _is_retired(pair):
        return
    said, breaks, fix = f"(number {pair.number}) was removed", _removal_breaks(pair), None
    if missing := pair.numbering.missing_reservation(pair.number, pair.gone):
        unreserved, promises = left_free(missing)
        said, breaks = f"{said} {unreserved}", breaks | promises
        fix = f"add `{pair.numbering.spelled(missing)}` to {pair.enum.symbol}"
    if required := _rejecting_field(pair):
        said += f", so messages where {required} has it are rejected"
        fix = restoring(f"`{pair.name} = {pair.number};`", pair.enum.old.by_name[pair.name].node)
        fix, missing = fix + advice.freeing(pair.numbering, pair.number, pair.name), None
    yield pair.change(said, breaks, fix, retires=pair.enum.retirements([pair.number]), reservation=missing)


ENUM_VALUE_RETIRED = Rule(
    id="enum-value-retired",
    severity="warning",
    summary="An enum value is removed, with its number and name reserved",
    explanation="This is the safe way to remove a value. An open enum keeps the number in binary data; a closed one "
    "reads it as unset. Neither reads the name in stored JSON.",
    remedy="Make sure that no code uses the value, and that no stored JSON holds it, nor for a closed enum any data.",
    before="enum State { NEW = 0; PAID = 1; }" + _USER,
    after='enum State { NEW = 0; reserved 1; reserved "PAID"; }' + _USER,
)


@ENUM_VALUE_RETIRED.checks(RemovedValue)
def retired(pair: RemovedValue) -> Iterator[Change]:
    if _is_retired(pair):
        said = f"(number {pair.number}) was removed, and is reserved"
        yield pair.change(said, _removal_breaks(pair), retires=pair.enum.retirements([pair.number]))


def _is_retired(pair: RemovedValue) -> bool:
    if pair.numbering.missing_reservation(pair.number, pair.gone):
        return False
    return not _rejecting_field(pair)


def _rejecting_field(pair: RemovedValue) -> str | None:
    """The full name of a required field that no longer reads the number."""
    if pair.enum.new.closed:
        return pair.enum.required_user
    users = closing_users(pair.enum, is_old=False)
    return next((user.field.full_name for user in users if user.field.required and user.is_certain), None)


def _removal_breaks(pair: RemovedValue) -> Breaks:
    """Stored JSON has the name, which no enum reads any more."""
    if pair.enum.new.closed or any(user.is_certain for user in closing_users(pair.enum, is_old=False)):
        return SOURCE | BACKWARD
    return SOURCE | data_breaks("json", backward=True, forward=False)


CLOSED_ENUM_VALUE_ADDED = Rule(
    id="closed-enum-value-added",
    severity="warning",
    summary="A value is added to a closed enum",
    explanation="Old readers see the field as unset. It is an error where a required field has this type, since they "
    "then reject the message. Java and C++ take an open enum for closed in a proto2 message, and under "
    "`legacy_closed_enum`.",
    remedy="Update the readers before anything writes the new value.",
    before='syntax = "proto2";\nenum State { NEW = 0; }' + _USER,
    after='syntax = "proto2";\nenum State { NEW = 0; PAID = 1; }' + _USER,
)


@CLOSED_ENUM_VALUE_ADDED.checks(AddedValue)
def added_to_closed_enum(pair: AddedValue) -> Iterator[Change]:
    if not pair.enum.old.closed:
        return
    said, fix = f"was added as {pair.number} to a closed enum; old readers", "update all readers before writing it"
    if required := pair.enum.required_user:
        yield pair.change(f"{said} reject messages where {required} has it", FORWARD, fix, severity="error")
    else:
        yield pair.change(f"{said} read it as unset", FORWARD, fix)


@CLOSED_ENUM_VALUE_ADDED.checks(AddedValue)
def added_to_enum_that_is_read_as_closed(pair: AddedValue) -> Iterator[Change]:
    if not (users := closing_users(pair.enum, is_old=True)):
        return
    user = max(users, key=lambda user: (user.field.required and user.is_certain, user.field.required))
    effect = "reject messages that have it" if user.field.required else "read it as unset"
    readers = f"old {titles(user.languages)} readers"
    yield pair.change(
        f"was added as {pair.number}; {readers} take the enum for closed in {user.field.full_name}, and {effect}",
        data_breaks("wire", backward=False, forward=True),
        f"update all {titles(user.languages)} readers before writing it",
        probes=(Probe((user.versions,), enum_numbers=(pair.number,)),),
        languages=user.languages,
        severity="error" if user.field.required and user.is_certain else "warning",
        explains=(ADDITION,),
    )


ENUM_VALUE_ADDED = Rule(
    id="enum-value-added",
    severity="info",
    summary="A value is added to an open enum, or an alias after a value",
    explanation="Old binary readers keep the number.",
    remedy="",
    before="enum State { NEW = 0; }",
    after="enum State { NEW = 0; PAID = 1; }",
)


@ENUM_VALUE_ADDED.checks(AddedValue)
def added(pair: AddedValue) -> Iterator[Change]:
    if not pair.enum.old.closed:
        yield pair.change(f"was added as {pair.number}", topic=ADDITION)


@ENUM_VALUE_ADDED.checks(ValuePair)
def alias_added(pair: ValuePair) -> Iterator[Change]:
    if not _renaming_breaks(pair):
        symbol = f"{pair.enum.symbol}.{pair.fresh[0]}"
        yield pair.change(f"was added as an alias of {pair.name}", symbol=symbol, topic=ADDITION, kind="addition")
