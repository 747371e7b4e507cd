"""What the rules for fields and for enum values both say of a number or name that is someone else's."""

from collections.abc import Iterator

from apigold.base.breaks import JSON, WIRE, WIRE_BOTH
from apigold.compare.change import Change
from apigold.compare.claims import Claim, Rival
from apigold.rules import advice


def number_taken(claim: Claim, rival: Rival) -> Change:
    holder, numbering = rival.holder, claim.owner.numbering
    if holder is None:
        said, breaks = f"takes number {claim.number}, which {rival.branch} reserves", WIRE
    else:
        described = f'"{holder.name}" ({holder.type})' if holder.type else holder.name
        said, breaks = f"takes number {claim.number}, which {rival.branch} has given to {described}", WIRE_BOTH
    return claim.change(
        said,
        breaks,
        advice.way_off_claim(claim),
        steps=numbering.steps_filling(claim.number),
        rival_branch=rival.branch,
    )


def name_taken(claim: Claim) -> Iterator[Change]:
    """Stored JSON, or another branch's, would be read into this member."""
    if claim.former_number is not None:
        said = (
            f"takes a name that number {claim.former_number} once had, so stored JSON is read as number {claim.number}"
        )
        yield claim.change(said, JSON, f"give {claim.name} another name")
    elif (rival := claim.rival_for_name) and rival.holder:
        said = f"is number {claim.number} here, but {rival.branch} has given that name to number {rival.holder.number}"
        fix = f"if both are the same, use number {rival.holder.number}; otherwise give {claim.name} another name"
        yield claim.change(said, JSON, fix, rival_branch=rival.branch)
