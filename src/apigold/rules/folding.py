"""Dropping what another change already says."""

from collections.abc import Iterable

from apigold.compare.change import Change
from apigold.rules.rule import LAST_RESORT, LAYOUT


def folded(found: Iterable[Change]) -> list[Change]:
    # A nested message stands in its own golden and in its parent's, so its changes can be found twice.
    unique: dict[tuple[str, str, str], Change] = {}
    for change in found:
        unique.setdefault((change.rule, change.symbol, change.message), change)
    changes = list(unique.values())

    breaking = [change for change in changes if change.breaks]
    explained = {(change.symbol, topic) for change in breaking for topic in change.explains or ()}
    broken_scopes = {change.scope for change in breaking}
    reported_scopes = {change.scope for change in changes if change.topic != LAST_RESORT}

    def is_explained(change: Change) -> bool:
        if change.topic == LAYOUT:
            return change.scope in broken_scopes
        if change.topic == LAST_RESORT:
            return change.scope in reported_scopes
        return (change.symbol, change.topic) in explained

    return [change for change in changes if not is_explained(change)]
