"""Reports a number or name that another branch or a former member has. Fields and enum values share these checks."""

from collections.abc import Iterator

from apigold.base.breaks import JSON, WIRE, WIRE_BOTH
from apigold.compare.change import Change
from apigold.compare.conflicts import BranchUse, Conflict
from apigold.rules import advice, repairs


def number_taken(conflict: Conflict, other: BranchUse) -> Change:
    holder, numbering = other.holder, conflict.owner.numbering
    if holder is None:
        text, breaks = f"takes number {conflict.number}, which {other.branch} reserves", WIRE
    else:
        described = f'"{holder.name}" ({holder.type})' if holder.type else holder.name
        text, breaks = f"takes number {conflict.number}, which {other.branch} has given to {described}", WIRE_BOTH
    return conflict.change(
        text,
        breaks,
        advice.leaving_conflict(conflict),
        steps=numbering.steps_filling(conflict.number),
        repair=repairs.repair(numbering, repairs.leaving_conflict(conflict)),
        rival_branch=other.branch,
    )


def name_taken(conflict: Conflict) -> Iterator[Change]:
    """Report a name that belongs to another number in the ledger or on another branch, since JSON would be misread."""
    if conflict.former_number is not None:
        was, now = conflict.former_number, conflict.number
        text = f"takes a name that number {was} once had, so stored JSON is read as number {now}"
        yield conflict.change(text, JSON, f"give {conflict.name} another name")
    elif (other := conflict.name_on_branch) and other.holder:
        text = (
            f"is number {conflict.number} here, but {other.branch} has given that name to number {other.holder.number}"
        )
        fix = f"if both are the same, use number {other.holder.number}; otherwise give {conflict.name} another name"
        yield conflict.change(text, JSON, fix, rival_branch=other.branch)
