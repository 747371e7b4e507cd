"""Ruling on each change: the settings give its severity, and the ledger may have accepted it."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from apigold.compare.change import Change
from apigold.engine.judging.policy import Decision, decision_on
from apigold.engine.overrides.elements import ChangedElements
from apigold.engine.overrides.holders import StableHolders
from apigold.engine.overrides.selection import Selector
from apigold.ledger.acceptances import Acceptances
from apigold.ledger.entries import RecordedStep
from apigold.project.settings import Policy
from apigold.rules.catalog import all_rules
from apigold.rules.comparison import Comparison
from apigold.rules.fields.added_or_removed import FIELD_ADDED
from apigold.rules.fields.reuse import FIELD_NUMBER_REUSED
from apigold.rules.languages.attribution import breaks_a_used_language


class Ruling(NamedTuple):
    change: Change
    severity: str
    accepted: str | None = None


class Court:
    def __init__(self, comparison: Comparison, policy: Policy, selector: Selector, acceptances: Acceptances) -> None:
        self._schemas, self._policy = comparison.pair.schemas, policy
        self._selector, self._acceptances = selector, acceptances
        self._elements = ChangedElements(self._schemas, comparison.moves)
        self._holders = StableHolders(self._schemas, lambda change: self._decision(change).severity)

    def rulings_on(self, change: Change) -> Iterator[Ruling]:
        """Its own, and one for the stable field that holds its type, if overrides make that graver."""
        yield self._ruling(change)
        if not any(entry.severity or entry.level or entry.direction for entry in self._policy.overrides):
            return
        if held := self._holders.change_for(change):
            yield self._ruling(held)

    def _ruling(self, change: Change) -> Ruling:
        severity, decided_by = self._decision(change)
        may_be_accepted = severity != "info" or self._was_an_error(change)
        if may_be_accepted and (reason := self._reason_for(change)):
            return Ruling(change, "info", reason)
        return Ruling(change._replace(setting=decided_by), severity)

    def _reason_for(self, change: Change) -> str | None:
        return self._acceptances.reason_for(change.steps, change.inner_steps, partial(self._passes, change))

    def _was_an_error(self, change: Change) -> bool:
        """A break that was accepted stays one, although the data that it damaged has been migrated since."""
        rules = self._acceptances.accepted_rules(change.steps)
        return change.rule in rules or (change.rule == FIELD_ADDED.id and FIELD_NUMBER_REUSED.id in rules)

    def _decision(self, change: Change, of: Change | None = None) -> Decision:
        if change.records and change.records.damaged:
            return Decision("error")  # The settings say which risks to take, and this is no longer a risk.
        overrides = self._selector.selecting(self._elements.of(change)) if self._policy.overrides else []
        return decision_on(
            change, self._policy, overrides, breaks_a_used_language(of or change, change.languages, self._schemas)
        )

    def _passes(self, change: Change, step: RecordedStep) -> bool:
        """Whether a step on the way to this change, which nobody accepted, would pass today."""
        rule = all_rules().get(step.rule)
        if rule is None:
            return False
        earlier = change._replace(rule=rule.id, severity=rule.severity, breaks=step.breaks)
        return self._decision(earlier, change).severity != "error"
