"""Decides whether a change was accepted, from the entries that a branch added to the ledger.

A change leads from the base's state to today's, but the branch may have got there in several updates. The change is
accepted if, for each of its steps, the added entries form a chain from the one state to the other, and someone gave a
reason along the way.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from apigold.base.full_names import in_renamed_scope, renamed, scope_chain
from apigold.ledger.elements import FREE, GONE, RESERVED, USED, Element, Holds, Number, OwnName, State
from apigold.ledger.entries import LOOSENED, Ledger, RecordedStep, Step, last_retired, steps_in

Reasons = tuple[str, ...]
# A function that tells whether a step that was no error when it was recorded is still none under today's settings.
StillPasses = Callable[[RecordedStep], bool]


def accepted_names(added: Ledger) -> dict[str, tuple[State, Reasons]]:
    """Map each symbol or file whose rename or removal was accepted to its final name, or `GONE`, and the reasons."""
    steps_from_name: dict[State, list[RecordedStep]] = {}
    for entries in added.values():
        for step in steps_in(entries):
            if step.element != OwnName():
                continue
            if step.before == GONE:
                steps_from_name.pop(step.after, None)  # The name is back, so its accepted removal no longer counts.
            elif step.reason:
                steps_from_name.setdefault(step.before, []).append(step)
    return {str(start): _end_of_renames(start, steps_from_name) for start in steps_from_name}


def _end_of_renames(name: State, steps_from_name: Mapping[State, Sequence[RecordedStep]]) -> tuple[State, Reasons]:
    """Follow a name through its accepted renames, and return where it ends and the reasons along the way.

    A name can be given up and later used again, so the latest step from each name is followed first, and none twice.
    """
    times_followed: dict[State, int] = {}
    reasons = []
    while (times := times_followed.get(name, 0)) < len(steps_from_name.get(name, ())):
        times_followed[name] = times + 1
        step = steps_from_name[name][-1 - times]
        reasons.append(step.reason)
        name = step.after
    return name, tuple(reasons)


class Acceptances:
    """The acceptances that a branch has recorded, indexed so that changes can be looked up in them."""

    def __init__(self, added: Ledger, renames: Mapping[str, str]) -> None:
        """`added` has the entries that the base's ledger lacks. `renames` maps the base's names to today's."""
        self._renames, self._is_empty = renames, not added
        self._names = accepted_names(added)
        self._retired = {(owner, Number(n)) for owner, entries in added.items() for n in last_retired(entries)}
        self._removed_types: set[str] = set()
        self._inner_reasons_cache: dict[tuple[int, bool], tuple[Sequence[Step], Reasons | None]] = {}
        self._steps: dict[tuple[str, Element], list[RecordedStep]] = {}
        for owner, entries in added.items():
            for step in steps_in(entries):
                if step.from_history:  # `history` only finds things; nobody accepted them.
                    continue
                recorded = self._steps.setdefault((owner, step.element), [])
                # Two findings can share a step though only one was an error. Keep only the accepted copy of the step.
                if step.reason and recorded and not recorded[-1].reason and recorded[-1].content == step.content:
                    recorded.pop()
                recorded.append(step)
                if step.element == OwnName() and step.after == GONE and step.reason:
                    self._removed_types.add(owner)

    def reason_for(self, steps: Sequence[Step], inner_steps: Sequence[Step], still_passes: StillPasses) -> str | None:
        """Return the reason for which a change was accepted, or None if it was not.

        `inner_steps` are the differences between the old and the new type, where the change gives a field or RPC
        another type. They must be accepted too.
        """
        if self._is_empty or not steps:
            return None
        own = self._reasons(steps, steps[0], still_passes)
        inner = None if own is None else self._inner_reasons(inner_steps, steps[0], still_passes)
        if own is None or inner is None:
            return None
        return "; ".join(dict.fromkeys(own + inner)) or None

    def _inner_reasons(self, steps: Sequence[Step], first_step: Step, still_passes: StillPasses) -> Reasons | None:
        """Return the reasons for the differences between an old type and the type that replaces it.

        Every field that makes the same replacement has the same steps, so the answer is cached. It is not cached if it
        depended on `still_passes`, since the settings can differ from field to field.
        """
        key = (id(steps), first_step.before == FREE)
        if key in self._inner_reasons_cache:
            return self._inner_reasons_cache[key][1]
        asked = []

        def ask(step: RecordedStep) -> bool:
            asked.append(step)
            return still_passes(step)

        reasons = self._reasons(steps, first_step, ask)
        if not asked:
            self._inner_reasons_cache[key] = steps, reasons  # Holding the steps stops Python from reusing their id.
        return reasons

    def _reasons(self, steps: Sequence[Step], first_step: Step, still_passes: StillPasses) -> Reasons | None:
        """Return the distinct reasons for all the steps, or None if any step is not covered by the ledger."""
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
        """Return the ids of the rules under which someone accepted any of these exact steps."""
        return {
            recorded.rule
            for owner, element, before, after in steps
            for recorded in self._steps.get((owner, element), ())
            if recorded.reason and recorded.content == (element, before, after)
        }

    def _chain_of_renames(self, step: Step) -> Reasons | None:
        """Return the reasons for a rename or removal, or None if the accepted renames end somewhere else.

        The enclosing type or package may have been renamed too, before or after this step, so both names are tried.
        """
        old_name = str(step.before)
        found = self._names.get(old_name) or self._names.get(in_renamed_scope(old_name, self._renames))
        if found is None:
            return None
        end, reasons = found
        if step.after in (end, Holds(in_renamed_scope(str(end), self._renames))):
            return reasons
        return None

    def _start_of(self, step: Step, first_step: Step) -> State:
        """Return the state from which the chain for a step has to start.

        That is normally the step's own start. But a field that seems to have moved to a free number may have been added
        there under another name, and renamed later. Additions are not recorded, so that number's chain starts at its
        first recorded state.
        """
        if step.before == FREE and first_step.before != FREE:
            recorded = self._steps.get((step.owner, step.element))
            return recorded[0].before if recorded else FREE
        return step.before

    def _chain(self, step: Step, start: State, still_passes: StillPasses) -> Reasons | None:
        """Return the reasons along the element's recorded steps, or None if they do not lead from `start` to today."""
        from_base = self._reachable(step, start, ())
        if not self._removed_types.isdisjoint(scope_chain(step.owner)):
            from_base.setdefault(FREE, ())  # The type was removed and declared again, with every number free.
        reached = from_base
        for recorded in self._steps.get((step.owner, step.element), ()):
            # A step may also start from the base's state, if the update that recorded it compared against the base.
            origins, before = from_base | reached, self._with_todays_names(recorded.before)
            if before not in origins:
                continue
            if recorded.reason or recorded.rule == LOOSENED or still_passes(recorded):
                reached = self._reachable(step, recorded.after, (*origins[before], recorded.reason))
            else:
                reached = from_base
        return reached.get(self._with_todays_names(step.after))

    def _reachable(self, step: Step, state: State, reasons: Reasons) -> dict[State, Reasons]:
        """Map the states that need no further step from `state` to the reasons so far.

        They are the state itself and, where the element could be reserved next, `RESERVED`. Reserving needs no
        acceptance, and so is not recorded.
        """
        states = {self._with_todays_names(state): reasons}
        if state in (FREE, USED) or (step.owner, step.element) in self._retired:
            states[RESERVED] = reasons
        return states

    def _with_todays_names(self, state: State) -> State:
        """Apply the type renames to a recorded declaration, since renaming a type records no step for its users."""
        if not self._renames or not isinstance(state, Holds):
            return state
        return Holds(re.sub(r"[\w.]+", lambda word: renamed(word[0], self._renames), state.text))
