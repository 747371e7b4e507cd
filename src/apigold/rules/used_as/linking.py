"""Links a `used-as` finding to the ordinary finding about the same edit, such as a rename, to report them together."""

from collections.abc import Sequence

from apigold.compare.change import Change
from apigold.compare.edit_links import Fact
from apigold.ledger.elements import OwnName
from apigold.ledger.entries import Step
from apigold.rules.catalog import all_rules


def with_uses_linked(changes: Sequence[Change]) -> list[Change]:
    """Add the links. Two changes are taken to come from the same edit if they have a ledger step in common."""
    shared = {_fact(step) for change in changes if all_rules()[change.rule].used_as for step in change.steps[:1]}
    if not shared:
        return list(changes)
    joined = []
    for change in changes:
        facts = [fact for fact in map(_fact, change.steps) if fact in shared]
        if facts and all_rules()[change.rule].used_as:
            change = change._replace(links=change.links.following(facts[0]))
        elif facts:
            change = change._replace(links=change.links.causing(facts))
        joined.append(change)
    return joined


def _fact(step: Step) -> Fact:
    """Turn a ledger step into a fact. A rename's owner is dropped, since it may be either the type or its file."""
    return step._replace(owner="") if step.element == OwnName() else step
