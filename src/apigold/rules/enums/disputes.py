"""Checks of enum values against other branches and former names."""

from collections.abc import Iterator

from apigold.compare.change import Change
from apigold.compare.claims import Claim
from apigold.rules.disputes import name_taken, number_taken
from apigold.rules.enums.values import ENUM_VALUE_NUMBER_CHANGED, ENUM_VALUE_NUMBER_REUSED


@ENUM_VALUE_NUMBER_REUSED.checks(Claim)
def taken_on_another_branch(claim: Claim) -> Iterator[Change]:
    if not claim.field and claim.rival_for_number:
        yield number_taken(claim, claim.rival_for_number)


@ENUM_VALUE_NUMBER_CHANGED.checks(Claim)
def former_name_returns(claim: Claim) -> Iterator[Change]:
    if not claim.field:
        yield from name_taken(claim)
