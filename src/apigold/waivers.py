"""Whether the ledger entries that a branch added account for a change from the base's state to today's."""

import re
from collections.abc import Callable, Mapping

from apigold.full_names import lineage
from apigold.ledger import FREE, GONE, NAME, RESERVED, USED, Ledger, Passage, last_retired, passages
from apigold.rules.change import Change, Step
from apigold.rules.context import in_renamed_scope, renamed

Reasons = tuple[str, ...]


def accepted_names(added: Ledger) -> dict[str, tuple[str, Reasons]]:
    """For each symbol or file that was renamed or removed: where that ended, and the reasons on the way."""
    exits: dict[str, list[Passage]] = {}
    for entries in added.values():
        for passage in passages(entries):
            if passage.element == NAME and passage.before == GONE:
                exits.pop(passage.after, None)  # It is back, so its removal is spent.
            elif passage.element == NAME and passage.reason:
                exits.setdefault(passage.before, []).append(passage)
    ends = {}
    for start in exits:
        name, taken = start, list[Passage]()
        while way := next((p for p in reversed(exits.get(name, ())) if not any(p is used for used in taken)), None):
            taken.append(way)
            name = way.after
        ends[start] = name, tuple(passage.reason for passage in taken)
    return ends


class Waivers:
    def __init__(
        self, added: Ledger, renames: Mapping[str, str], is_tolerated: Callable[[Passage, Change], bool]
    ) -> None:
        """`is_tolerated` says whether a step with no reason would still pass under today's settings."""
        self._renames, self._is_tolerated, self._is_empty = renames, is_tolerated, not added
        self._names = accepted_names(added)
        self._retired = {(owner, str(number)) for owner, entries in added.items() for number in last_retired(entries)}
        self._removed: set[str] = set()
        self._passages: dict[tuple[str, str], list[Passage]] = {}
        for owner, entries in added.items():
            # What history records was found, and accepted by no one.
            for passage in (passage for passage in passages(entries) if not passage.from_history):
                self._passages.setdefault((owner, passage.element), []).append(passage)
                if (passage.element, passage.after) == (NAME, GONE) and passage.reason:
                    self._removed.add(owner)

    def reason_for(self, change: Change) -> str | None:
        reasons: list[str] = []
        for step in () if self._is_empty else change.steps:
            chain = self._chain(step, change)
            if chain is None:
                return None
            reasons += chain
        return "; ".join(dict.fromkeys(filter(None, reasons))) or None

    def _chain(self, step: Step, change: Change) -> Reasons | None:
        """The reasons, if the element's passages in their order lead to the step's last state."""
        if step.element == NAME:
            # What holds it may have been renamed too, before or after.
            end, reasons = self._names.get(step.before) or self._names.get(
                self._in_current_scope(step.before), ("", ())
            )
            return reasons if step.after in (end, self._in_current_scope(end)) else None
        start, recorded = step.before, self._passages.get((step.owner, step.element), [])
        if start == FREE and change.steps[0].before != FREE:
            # What looks like a move may have been a removal and a plain addition, which leaves no step.
            start = recorded[0].before if recorded else step.after
        from_base = self._within_reach(step, self._current(start), ())
        if not self._removed.isdisjoint(lineage(step.owner)):
            from_base.setdefault(FREE, ())  # Its message was removed and written again.
        reached = from_base
        for passage in recorded:
            # An update that was itself judged against the base records its step from the base's state.
            origins, before = from_base | reached, self._current(passage.before)
            if before in origins and (passage.reason or self._is_tolerated(passage, change)):
                reached = self._within_reach(step, self._current(passage.after), (*origins[before], passage.reason))
            elif before in origins:
                reached = from_base
        return reached.get(self._current(step.after))

    def _within_reach(self, step: Step, state: str, reasons: Reasons) -> dict[str, Reasons]:
        """Reserving needs no acceptance, and so leaves no step."""
        can_be_reserved = state in (FREE, USED) or (step.owner, step.element) in self._retired
        return dict.fromkeys((state, RESERVED) if can_be_reserved else (state,), reasons)

    def _current(self, state: str) -> str:
        """A field follows its type's rename without a step of its own."""
        return re.sub(r"[\w.]+", lambda word: renamed(word[0], self._renames), state) if self._renames else state

    def _in_current_scope(self, name: str) -> str:
        return in_renamed_scope(name, self._renames)
