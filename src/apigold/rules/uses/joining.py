"""A use's finding is one more consequence of an edit that has an ordinary finding too, and is told with that."""

from collections.abc import Sequence

from apigold.compare.change import Change
from apigold.compare.ties import Fact
from apigold.ledger.elements import OwnName
from apigold.ledger.entries import Step
from apigold.rules.catalog import all_rules


def with_uses_joined(changes: Sequence[Change]) -> list[Change]:
    """The two are known to be of one edit by a step that they share."""
    shared = {_fact(step) for change in changes if all_rules()[change.rule].at_any_level for step in change.steps[:1]}
    if not shared:
        return list(changes)
    joined = []
    for change in changes:
        facts = [fact for fact in map(_fact, change.steps) if fact in shared]
        if facts and all_rules()[change.rule].at_any_level:
            change = change._replace(ties=change.ties.following(facts[0]))
        elif facts:
            change = change._replace(ties=change.ties.causing(facts))
        joined.append(change)
    return joined


def _fact(step: Step) -> Fact:
    """A type's new name is recorded under its own name or, if it came with the package, under its file's."""
    return step._replace(owner="") if step.element == OwnName() else step
