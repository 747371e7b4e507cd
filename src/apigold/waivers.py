"""Whether the ledger entries that a branch added account for a change from the base's state to today's."""

import hashlib
import re
from collections import deque
from collections.abc import Iterator, Mapping

from apigold.rules.change import Change, Step
from apigold.rules.context import renamed
from apigold.store.ledger import FREE, GONE, NAME, RESERVED, USED, Ledger, Passage, last_retired
from apigold.store.names import lineage


def steps_of(change: Change) -> tuple[Step, ...]:
    """Never empty, so that every change can be accepted."""
    return change.steps or (
        Step(change.symbol, change.rule.id, "", hashlib.sha256(ascii(change.message).encode()).hexdigest()[:12]),
    )


def accepted_renames(added: Ledger) -> dict[str, str]:
    """Where each accepted chain of renames ends."""
    direct = {passage.before: passage.after for passage in _name_passages(added) if passage.reason}
    ends = {}
    for start in direct:
        name, seen = start, set()
        while name in direct and name not in seen and name != GONE:
            seen.add(name)
            name = direct[name]
        ends[start] = name
    return ends


class Waivers:
    def __init__(self, added: Ledger, renames: Mapping[str, str]) -> None:
        self._added, self._renames = added, renames
        self._names = _name_passages(added)
        self._removals = {p.before: p.reason for p in self._names if p.after == GONE and p.reason}
        self._passages: dict[tuple[str, str], list[Passage]] = {}
        self._retired = {(owner, str(number)) for owner, entries in added.items() for number in last_retired(entries)}
        for owner, entries in added.items():
            for entry in entries:
                if isinstance(entry, Passage):
                    self._passages.setdefault((owner, entry.element), []).append(entry)

    def reason_for(self, change: Change) -> str | None:
        reasons: list[str] = []
        for step in steps_of(change) if self._added else ():
            chain = self._chain(step)
            if chain is None:
                return None
            reasons += chain
        return "; ".join(dict.fromkeys(reasons)) or None

    def _chain(self, step: Step) -> tuple[str, ...] | None:
        """The reasons along a way from the step's first state to its last; one with a reason is preferred."""
        start, goal = (self._current(step, state) for state in (step.before, step.after))
        pending: deque[tuple[str, tuple[str, ...]]] = deque([(start, ())])
        seen, unexplained = {(start, False)}, None
        while pending:
            state, reasons = pending.popleft()
            if state == goal:
                if reasons:
                    return reasons
                unexplained = reasons
            for after, reason in self._ways_from(step, state):
                longer = (*reasons, reason) if reason else reasons
                if (after, bool(longer)) not in seen:
                    seen.add((after, bool(longer)))
                    pending.append((after, longer))
        return unexplained

    def _ways_from(self, step: Step, state: str) -> Iterator[tuple[str, str]]:
        recorded = self._names if step.element == NAME else self._passages.get(step[:2], [])
        for passage in recorded:
            if self._current(step, passage.before) == state:
                yield self._current(step, passage.after), passage.reason
        if step.element == NAME:
            return
        # Reserving needs no acceptance, and so leaves no step.
        if state in (FREE, USED) or step[:2] in self._retired:
            yield RESERVED, ""
        for scope in lineage(step.owner):
            if scope in self._removals and state == self._current(step, step.before):
                yield FREE, self._removals[scope]

    def _current(self, step: Step, state: str) -> str:
        """A field follows its type's rename without a step of its own."""
        if step.element == NAME or not self._renames:
            return state
        return re.sub(r"[\w.]+", lambda word: renamed(word[0], self._renames), state)


def _name_passages(ledger: Ledger) -> list[Passage]:
    return [e for entries in ledger.values() for e in entries if isinstance(e, Passage) and e.element == NAME]
