"""Chooses what a text report shows when it has no room for everything."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from apigold.report.edits import Edit

_MOST_HEADINGS = 20


class ShownEdits(NamedTuple):
    """The edits to show whole, those to show as one line each, and those that are only counted."""

    whole: list[Edit]
    brief: list[Edit]
    counted: list[Edit]


def select(edits: Sequence[Edit], room: int, room_for_counts: int, length_of: Callable[[Edit], int]) -> ShownEdits:
    """Choose edits for `room` lines, the gravest first. `length_of` returns the number of lines of a whole edit."""
    ranked = _with_rules_taking_turns(edits)
    whole = 0
    while whole < len(ranked):
        length, later = length_of(ranked[whole]), len(ranked) - whole - 1
        # Keep room for the headings of the later edits and a blank line, and for the counts if there are too many.
        kept = 0 if not later else later + 1 if later <= _MOST_HEADINGS else _MOST_HEADINGS + room_for_counts
        if length + kept > room and (whole or length + room_for_counts > room):
            break
        room, whole = room - length, whole + 1
    brief = len(ranked) if len(ranked) - whole < room else whole + max(room - room_for_counts, 0)
    places = {id(edit): place for place, edit in enumerate(edits)}
    parts = ranked[:whole], ranked[whole:brief], ranked[brief:]
    return ShownEdits(*(sorted(part, key=lambda edit: places[id(edit)]) for part in parts))


def _with_rules_taking_turns(edits: Sequence[Edit]) -> list[Edit]:
    """Sort by gravity. Among equally grave edits the rules take turns, so that no rule crowds out the others."""
    seen: Counter[tuple[object, ...]] = Counter()

    def turn(edit: Edit) -> tuple[tuple[int, int], int]:
        gravity = edit.gravity
        seen[gravity, edit.lead.rule] += 1
        return gravity, seen[gravity, edit.lead.rule]

    return sorted(edits, key=turn)
