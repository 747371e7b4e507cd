"""The ledger that apigold would have kept, had it been there from the first commit."""

from typing import NamedTuple

from apigold.base.full_names import renamed
from apigold.base.results import Witness
from apigold.compare.change import Change, StepsOnce
from apigold.engine import bookkeeping
from apigold.engine.findings import witness_for
from apigold.engine.golden_diff import Scope, diff_goldens
from apigold.engine.judging.judgement import Judgement, Ledgers, Ruling, judge
from apigold.ledger.elements import Element, Holds, Number
from apigold.ledger.entries import Ledger, Step, last_retired
from apigold.project.settings import Policy
from apigold.rules.enums.values import ENUM_VALUE_NUMBER_CHANGED, ENUM_VALUE_NUMBER_REUSED
from apigold.rules.fields.number_and_names import FIELD_NUMBER_CHANGED
from apigold.rules.fields.reuse import FIELD_NUMBER_REUSED
from apigold.store.snapshot import Snapshot

_REUSES = (FIELD_NUMBER_REUSED.id, ENUM_VALUE_NUMBER_REUSED.id)
_MOVES = (FIELD_NUMBER_CHANGED.id, ENUM_VALUE_NUMBER_CHANGED.id)


class Event(NamedTuple):
    """A number that left, or, with the step by which it was `taken`, one that was reused.

    A reuse `is_live` while its taker still has the number.
    """

    change: Change
    taken: Step | None = None
    witness: Witness | None = None
    is_live: bool = False


class Past:
    def __init__(self) -> None:
        self._freed_in: dict[tuple[str, Element], str] = {}
        self._live: dict[tuple[str, Element], list[int]] = {}  # By a reused number, its places in `events`.
        self.ledger: Ledger = {}
        self.renames: dict[str, str] = {}
        self.events: list[Event] = []

    def learn(self, before: Snapshot, after: Snapshot, commit: str) -> None:
        diff = diff_goldens(before, after, Scope())
        if not diff.paths:
            return
        judgement = judge(diff, Policy(), Ledgers(self.ledger), only_what_differs=True)
        if renames := judgement.comparison.renames:
            self._freed_in |= {(renamed(owner, renames), n): was for (owner, n), was in self._freed_in.items()}
            self._live = {(renamed(owner, renames), n): places for (owner, n), places in self._live.items()}
            self.renames = {old: renamed(new, renames) for old, new in self.renames.items()} | dict(renames)
        freed = [(owner, Number(retired.number)) for owner, retired in bookkeeping.retired_by(judgement.rulings)]
        for number in freed:
            self._live.pop(number, None)
        reusing = {ruling.change.symbol for ruling in judgement.rulings if ruling.change.rule in _REUSES}
        rulings = []
        for ruling in judgement.rulings:
            change = ruling.change._replace(edit=f"{ruling.change.edit}@{commit}")
            is_reuse = change.rule in _REUSES or (change.symbol not in reusing and _displaces_another(change))
            rulings.append(Ruling(change, "error" if is_reuse else "info"))
            if is_reuse:
                taken = _steps_of_numbers(change)[-1]
                self._live.setdefault((taken.owner, taken.element), []).append(len(self.events))
                self.events.append(self._reuse(change, taken, commit, witness_for(ruling, judgement)))
            elif change.retires:
                message, edit = f"{change.message} (in {commit})", f"{change.edit}:retired"
                self.events.append(Event(change._replace(message=message, fix=None, edit=edit)))
        self._freed_in |= dict.fromkeys(freed, commit)
        self._record(judgement, rulings, f"reused in {commit}")

    def settle(self, head: Snapshot) -> None:
        """Whatever holds a retired number at HEAD is recorded, so that the next check does not report it anew."""
        judgement = judge(diff_goldens(head, head, Scope()), Policy(), Ledgers(self.ledger))
        rulings = [Ruling(ruling.change, "error") for ruling in judgement.rulings]
        self._record(judgement, rulings, "in use when the history was read")
        live = {place for places in self._live.values() for place in places}
        for place, event in enumerate(self.events):
            if place in live:
                self.events[place] = event._replace(is_live=True)
            elif event.taken:
                change = event.change._replace(message=f"{event.change.message}, and has given it up since")
                self.events[place] = event._replace(change=change)

    def _reuse(self, change: Change, taken: Step, commit: str, witness: Witness | None) -> Event:
        freed = commit if isinstance(taken.before, Holds) else self._freed_in.get((taken.owner, taken.element), commit)
        message = f"{change.message} (freed in {freed}, taken in {commit})"
        return Event(change._replace(message=message, fix=None), taken, witness)

    def _record(self, judgement: Judgement, rulings: list[Ruling], reason: str) -> None:
        """Errors are recorded with the reason. Other changes matter only to numbers that were retired before."""
        kept, once = [], StepsOnce()
        for change, severity, _ in rulings:
            steps = _steps_of_numbers(change._replace(steps=once.of(change, severity)))
            matters = severity == "error" or any(map(self._was_retired, steps))
            kept.append(Ruling(change._replace(steps=steps if matters else (), inner_steps=()), severity))
        self.ledger = bookkeeping.with_judgements(self.ledger, [judgement._replace(rulings=tuple(kept))], reason)

    def _was_retired(self, step: Step) -> bool:
        return step.element in [Number(number) for number in last_retired(self.ledger.get(step.owner, ()))]


def _steps_of_numbers(change: Change) -> tuple[Step, ...]:
    return tuple(step for step in change.steps if isinstance(step.element, Number))


def _displaces_another(change: Change) -> bool:
    return change.rule in _MOVES and isinstance(_steps_of_numbers(change)[-1].before, Holds)
