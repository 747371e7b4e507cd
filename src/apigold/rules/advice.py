"""Advice about numbers and names, for fields and enum values alike. It says "keep" only of what the file has."""

from apigold.compare.claims import Claim
from apigold.compare.numbering import Numbering
from apigold.compare.ties import Ties, number_of
from apigold.schema.model import Field


def way_off(numbering: Numbering, name: str, field: Field | None = None) -> str:
    """For a member that is on a number which is not its to have."""
    if field and field.is_extension:
        return f"give {name} {numbering.free_number(field)}"
    if (was := numbering.moved_from(name)) is not None:
        return f"put {name} back on number {was}{freeing(numbering, was)}"
    advice = f"give {name} {numbering.free_number(field)}"
    if is_reserved(numbering, name):
        advice = f"give {name} another name and {numbering.free_number(field)}, {reserving(numbering, None, name)}"
    if field and field.required and name not in numbering.old.names:
        return f"make {name} optional, {advice}"
    return advice


def way_off_claim(claim: Claim) -> str:
    return way_off(claim.owner.numbering, claim.symbol.rpartition(".")[2], claim.field)


def is_reserved(numbering: Numbering, name: str) -> bool:
    """In either version."""
    return name in numbering.old.owner.reserved_names or name in numbering.new.owner.reserved_names


def reserving(numbering: Numbering, number: int | None, name: str | None) -> str:
    """What leaves the number and the name reserved."""
    lacking_number = None if number is None or numbering.new.reserves(number) else number
    lacking_name = None if name in numbering.new.owner.reserved_names else name
    if lacking := numbering.reserving(lacking_number, lacking_name):
        return f"add `{lacking}`"
    return f"keep `{numbering.reserving(number, name)}`"


def freeing(numbering: Numbering, number: int, name: str | None = None) -> str:
    """Words to end advice that puts a member back, since the edit may have reserved its number or name."""
    reserved = [str(number)] if numbering.new.reserves(number) else []
    if name in numbering.new.owner.reserved_names:
        reserved.append(f'"{name}"')
    return f", and drop the reservation of {' and '.join(reserved)}" if reserved else ""


def after_moving_back(numbering: Numbering, was: int, now: int) -> str:
    """Words to end advice that undoes a move, which may have reserved one number or taken a reserved one."""
    words = freeing(numbering, was)
    return f"{words}, and {reserving(numbering, now, None)}" if numbering.old.reserves(now) else words


def ties_of_move(numbering: Numbering, name: str, was: int, now: int, is_swap: bool) -> Ties:
    """A move goes with those of its neighbours, and with whatever else has one of its two numbers."""
    advice, item = "restore {}", f"`{name} = {was}`"
    if is_swap or numbering.new.reserves(was) or numbering.old.reserves(now):
        advice, item = "{}", ""  # The number alone is not enough, so its own fix is given.
    ties, owner = Ties(is_secondary=True), numbering.name
    for fact in (("run", owner, numbering.run_of(was)), number_of(owner, was), number_of(owner, now)):
        ties = ties.sharing(fact, advice, item)
    return ties
