"""Matching a change with the acceptances that a branch has recorded.

A change goes from the base's state to today's. It is accepted if, for each of its steps, the entries that the branch
added form a chain between those two states, and someone gave a reason on the way.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from apigold.base.full_names import in_renamed_scope, lineage, renamed
from apigold.ledger.elements import FREE, GONE, RESERVED, USED, Element, Holds, Number, OwnName, State
from apigold.ledger.entries import LOOSENED, Ledger, RecordedStep, Step, last_retired, steps_in

Reasons = tuple[str, ...]
# Whether a step that nobody accepted, because it was no error then, would still pass under today's settings.
StillPasses = Callable[[RecordedStep], bool]


def accepted_names(added: Ledger) -> dict[str, tuple[State, Reasons]]:
    """For each symbol or file that was renamed or removed: where that ended, and the reasons on the way."""
    departures: dict[State, list[RecordedStep]] = {}
    for entries in added.values():
        for step in steps_in(entries):
            if step.element != OwnName():
                continue
            if step.before == GONE:
                departures.pop(step.after, None)  # It was written again, so accepting its removal no longer counts.
            elif step.reason:
                departures.setdefault(step.before, []).append(step)
    return {str(start): _end_of_renames(start, departures) for start in departures}


def _end_of_renames(name: State, departures: Mapping[State, Sequence[RecordedStep]]) -> tuple[State, Reasons]:
    """Takes the latest step from each name, and each step once, since a name may be left and taken again."""
    times_left: dict[State, int] = {}
    reasons = []
    while (times := times_left.get(name, 0)) < len(departures.get(name, ())):
        times_left[name] = times + 1
        step = departures[name][-1 - times]
        reasons.append(step.reason)
        name = step.after
    return name, tuple(reasons)


class Acceptances:
    def __init__(self, added: Ledger, renames: Mapping[str, str]) -> None:
        """`added` is what the branch's ledger has and the base's lacks. `renames` lead from the base to today."""
        self._renames, self._is_empty = renames, not added
        self._names = accepted_names(added)
        self._retired = {(owner, Number(n)) for owner, entries in added.items() for n in last_retired(entries)}
        self._removed_types: set[str] = set()
        self._shared: dict[tuple[int, bool], tuple[Sequence[Step], Reasons | None]] = {}
        self._steps: dict[tuple[str, Element], list[RecordedStep]] = {}
        for owner, entries in added.items():
            for step in steps_in(entries):
                if step.from_history:  # `history` only finds things; nobody accepted them.
                    continue
                recorded = self._steps.setdefault((owner, step.element), [])
                # Two findings can share a step, of which only one was an error. Its acceptance speaks for both.
                if step.reason and recorded and not recorded[-1].reason and recorded[-1].fact == step.fact:
                    recorded.pop()
                recorded.append(step)
                if step.element == OwnName() and step.after == GONE and step.reason:
                    self._removed_types.add(owner)

    def reason_for(self, steps: Sequence[Step], inner_steps: Sequence[Step], still_passes: StillPasses) -> str | None:
        """Why the change that is made of these steps was accepted, or None if it was not."""
        if self._is_empty or not steps:
            return None
        own = self._reasons(steps, steps[0], still_passes)
        inner = None if own is None else self._inner_reasons(inner_steps, steps[0], still_passes)
        if own is None or inner is None:
            return None
        return "; ".join(dict.fromkeys(own + inner)) or None

    def _inner_reasons(self, steps: Sequence[Step], first_step: Step, still_passes: StillPasses) -> Reasons | None:
        """All users of a swapped type share these steps, and also the answer, unless the settings had a say in it."""
        key = (id(steps), first_step.before == FREE)
        if key in self._shared:
            return self._shared[key][1]
        asked = []

        def ask(step: RecordedStep) -> bool:
            asked.append(step)
            return still_passes(step)

        reasons = self._reasons(steps, first_step, ask)
        if not asked:
            self._shared[key] = steps, reasons  # The steps keep their id taken.
        return reasons

    def _reasons(self, steps: Sequence[Step], first_step: Step, still_passes: StillPasses) -> Reasons | None:
        reasons: list[str] = []
        for step in steps:
            if step.element == OwnName():
                chain = self._chain_of_renames(step)
            else:
                chain = self._chain(step, self._start_of(step, first_step), still_passes)
            if chain is None:
                return None
            reasons += filter(None, chain)
        return tuple(dict.fromkeys(reasons))

    def accepted_rules(self, steps: Sequence[Step]) -> set[str]:
        """Those under which someone accepted one of these very steps."""
        return {
            recorded.rule
            for owner, element, before, after in steps
            for recorded in self._steps.get((owner, element), ())
            if recorded.reason and recorded.fact == (element, before, after)
        }

    def _chain_of_renames(self, step: Step) -> Reasons | None:
        """The enclosing type or package may have been renamed too, before or after this step."""
        old_name = str(step.before)
        found = self._names.get(old_name) or self._names.get(in_renamed_scope(old_name, self._renames))
        if found is None:
            return None
        end, reasons = found
        if step.after in (end, Holds(in_renamed_scope(str(end), self._renames))):
            return reasons
        return None

    def _start_of(self, step: Step, first_step: Step) -> State:
        """A field that seems to have moved may have been removed, and later added on a free number.

        A plain addition is not recorded, so the chain of that number starts wherever the ledger first saw it.
        """
        if step.before == FREE and first_step.before != FREE:
            recorded = self._steps.get((step.owner, step.element))
            return recorded[0].before if recorded else step.after
        return step.before

    def _chain(self, step: Step, start: State, still_passes: StillPasses) -> Reasons | None:
        """The reasons on the way, if the element's recorded steps, in their order, lead from `start` to today."""
        from_base = self._reachable(step, start, ())
        if not self._removed_types.isdisjoint(lineage(step.owner)):
            from_base.setdefault(FREE, ())  # Its message was removed and written again, so all began afresh.
        reached = from_base
        for recorded in self._steps.get((step.owner, step.element), ()):
            # An update that was itself judged against the base recorded its step from the base's state.
            origins, before = from_base | reached, self._with_todays_names(recorded.before)
            if before not in origins:
                continue
            if recorded.reason or recorded.rule == LOOSENED or still_passes(recorded):
                reached = self._reachable(step, recorded.after, (*origins[before], recorded.reason))
            else:
                reached = from_base
        return reached.get(self._with_todays_names(step.after))

    def _reachable(self, step: Step, state: State, reasons: Reasons) -> dict[State, Reasons]:
        """The state itself, and `reserved` where that can follow: reserving needs no acceptance, and leaves no step."""
        states = {self._with_todays_names(state): reasons}
        if state in (FREE, USED) or (step.owner, step.element) in self._retired:
            states[RESERVED] = reasons
        return states

    def _with_todays_names(self, state: State) -> State:
        """A field follows the rename of its type without a step of its own."""
        if not self._renames or not isinstance(state, Holds):
            return state
        return Holds(re.sub(r"[\w.]+", lambda word: renamed(word[0], self._renames), state.text))
