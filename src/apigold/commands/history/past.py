"""Rebuilds, commit by commit, the ledger that apigold would have kept if it had been used from the start."""

from collections.abc import Callable
from typing import NamedTuple

from apigold.base.full_names import renamed, scope_chain
from apigold.base.results import Witness
from apigold.compare.change import Change, StepsOnce
from apigold.compare.numbering import Members
from apigold.engine import bookkeeping
from apigold.engine.findings import witness_for
from apigold.engine.golden_diff import DiffScope, diff_goldens
from apigold.engine.judging.decision import Decision
from apigold.engine.judging.one_base import judge
from apigold.engine.releases.lookup import Releases
from apigold.engine.results import BaseResult, Ledgers
from apigold.ledger.elements import Element, Holds, Number, OwnName
from apigold.ledger.entries import Entry, Ledger, RecordedStep, Retired, Step, former_names, last_retired, steps_in
from apigold.project.settings import Policy
from apigold.rules.enums.values import ENUM_VALUE_NUMBER_CHANGED, ENUM_VALUE_NUMBER_REUSED
from apigold.rules.fields.number_and_names import FIELD_NUMBER_CHANGED
from apigold.rules.fields.reuse import FIELD_NUMBER_REUSED
from apigold.schema.index import Schema
from apigold.store.snapshot import Snapshot

_REUSES = (FIELD_NUMBER_REUSED.id, ENUM_VALUE_NUMBER_REUSED.id)
_MOVES = (FIELD_NUMBER_CHANGED.id, ENUM_VALUE_NUMBER_CHANGED.id)


class Event(NamedTuple):
    """A field or enum number that was retired or reused in some commit.

    For a reuse, `taken` is the ledger step that records it, and `is_live` says that HEAD still has the reuse.
    """

    decision: Decision
    taken: Step | None = None
    witness: Witness | None = None
    is_live: bool = False


class Past:
    def __init__(self, releases_before: Callable[[str], Releases] | None = None) -> None:
        """If the project sets `releases`, `releases_before` returns those that came before a commit."""
        self._releases_before = releases_before
        self.notes: list[str] = []
        # The commit that freed each number, by the type's full name and the number.
        self._freed_in: dict[tuple[str, Element], str] = {}
        # The indexes in `events` of the reuses that have not been undone, by the same key.
        self._live: dict[tuple[str, Element], list[int]] = {}
        self.ledger: Ledger = {}
        self.renames: dict[str, str] = {}
        self.events: list[Event] = []

    def add_commit(self, before: Snapshot, after: Snapshot, commit: str) -> None:
        """Compare the schema before and after a commit, and note the numbers that the commit retired or reused."""
        diff = diff_goldens(before, after, DiffScope())
        if not diff.paths:
            return
        result = judge(diff, Policy(), Ledgers(self.ledger), only_what_differs=True)
        if renames := result.schemas.renames:
            self._freed_in |= {(renamed(owner, renames), n): was for (owner, n), was in self._freed_in.items()}
            self._live = {(renamed(owner, renames), n): places for (owner, n), places in self._live.items()}
            self.renames = {old: renamed(new, renames) for old, new in self.renames.items()} | dict(renames)
        freed = [(owner, Number(retired.number)) for owner, retired in bookkeeping.retired_by(result.decisions)]
        for number in freed:
            self._live.pop(number, None)
        reusing = {decision.change.symbol for decision in result.decisions if decision.change.rule in _REUSES}

        def is_a_reuse(change: Change) -> bool:
            return change.rule in _REUSES or (change.symbol not in reusing and _displaces_another(change))

        if self._releases_before:
            releases = self._releases_before(commit)
            result = releases.applied_to(result, lambda decision: is_a_reuse(decision.change))
            self.notes += releases.notes
        decisions = []
        for decision in result.decisions:
            change, edit, is_reuse = decision.change, decision.edit, is_a_reuse(decision.change)
            # `_record` writes the errors into the ledger as accepted, and only a reuse needs that.
            decisions.append(decision._replace(severity="error" if is_reuse else "info"))
            if is_reuse:
                taken = _steps_of_numbers(change)[-1]
                place = (taken.owner, taken.element)
                self._live.setdefault(place, []).append(len(self.events))
                freed_in = commit if isinstance(taken.before, Holds) else self._freed_in.get(place, commit)
                reuse = _with_commit(decision, f"{edit.key}@{commit}", f" (freed in {freed_in}, taken in {commit})")
                self.events.append(Event(reuse, taken, witness_for(change, result.schemas)))
            elif change.retires:
                self.events.append(Event(_with_commit(decision, f"{edit.key}@{commit}:retired", f" (in {commit})")))
        self._freed_in |= dict.fromkeys(freed, commit)
        self._record(result, decisions, f"reused in {commit}")

    def finish(self, head: Snapshot) -> None:
        """Record every use of a retired number at HEAD, so that the next check does not report it again."""
        result = judge(diff_goldens(head, head, DiffScope()), Policy(), Ledgers(self.ledger))
        decisions = [decision._replace(severity="error") for decision in result.decisions]
        self._record(result, decisions, "in use when the history was read")
        self.ledger = self._without_needless_renames(_without_restored(self.ledger, result.schemas.new))
        live = {place for places in self._live.values() for place in places}
        for place, event in enumerate(self.events):
            if place in live:
                self.events[place] = event._replace(is_live=True)
            elif event.taken:
                decision = _with_commit(event.decision, event.decision.edit.key, ", and has given it up since")
                self.events[place] = event._replace(decision=decision)

    def _record(self, result: BaseResult, decisions: list[Decision], reason: str) -> None:
        """Add the errors to the ledger with this reason. Add other changes only if they bear on a retired number."""
        kept, once = [], StepsOnce()
        for decision in decisions:
            change, severity = decision.change, decision.severity
            steps = _steps_of_numbers(change._replace(steps=once.of(change, severity)))
            matters = severity == "error" or any(map(self._was_retired, steps))
            # Without its type's rename, a field that is restored later would seem to reuse its own number.
            steps = (steps if matters else ()) + tuple(filter(_is_rename, change.steps))
            kept.append(decision._replace(change=change._replace(steps=steps, inner_steps=())))
        self.ledger = bookkeeping.with_changes(self.ledger, [result._replace(decisions=tuple(kept))], reason)

    def _without_needless_renames(self, ledger: Ledger) -> Ledger:
        """Drop the renames of the types that no retired field had."""
        retired = (entry for entries in ledger.values() for entry in entries if isinstance(entry, Retired))
        types = {scope for entry in retired for scope in scope_chain(renamed(entry.type_name, self.renames))}

        def is_needed(entry: Entry) -> bool:
            return (
                isinstance(entry, Retired) or not _is_rename(entry) or renamed(str(entry.after), self.renames) in types
            )

        return {owner: kept for owner, entries in ledger.items() if (kept := tuple(filter(is_needed, entries)))}

    def _was_retired(self, step: Step) -> bool:
        return step.element in [Number(number) for number in last_retired(self.ledger.get(step.owner, ()))]


def _with_commit(decision: Decision, edit_key: str, words: str) -> Decision:
    """Return the decision with severity "info", and with `words`, which name the commit, appended to its message."""
    edit = decision.edit._replace(key=edit_key, extent=decision.edit.extent + words)
    return decision._replace(edit=edit, severity="info")


def _steps_of_numbers(change: Change) -> tuple[Step, ...]:
    return tuple(step for step in change.steps if isinstance(step.element, Number))


def _without_restored(ledger: Ledger, today: Schema) -> Ledger:
    """Drop the entries of each number that only ever had one member, and has that member again today."""
    kept = dict(ledger)
    for owner, entries in ledger.items():
        if not (retired := last_retired(entries)) or (declared := today.type(owner)) is None:
            continue
        members = Members(declared)
        reused = {step.element for step in steps_in(entries) if step.reason}
        reused |= {Number(number) for name, number in former_names(entries) if members.number_of(name) != number}
        restored = set(map(Number, retired)) - reused
        kept[owner] = tuple(
            e for e in entries if (Number(e.number) if isinstance(e, Retired) else e.element) not in restored
        )
    return kept


def _is_rename(step: Step | RecordedStep) -> bool:
    return step.element == OwnName() and isinstance(step.before, Holds) and isinstance(step.after, Holds)


def _displaces_another(change: Change) -> bool:
    """Return whether a field or enum value was renumbered to a number that another one had."""
    return change.rule in _MOVES and isinstance(_steps_of_numbers(change)[-1].before, Holds)
