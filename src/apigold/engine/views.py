"""What only some reports show: changed types side by side, their number lines, and the diffs of stale goldens."""

import difflib
from collections.abc import Collection, Mapping

from apigold.engine.delta import Delta
from apigold.engine.judge import Judgement
from apigold.files import text
from apigold.ledger import FREE, RESERVED, Retired, last_retired
from apigold.outcome import NumberSpan, TypeView
from apigold.schema import intervals
from apigold.schema.model import Enum, Type
from apigold.schema.proto_text import lines_of


def type_views(judgement: Judgement) -> tuple[TypeView, ...]:
    conflicts: dict[str, set[str]] = {}
    for change, _, _ in judgement.rulings:
        for step in change.steps:
            if step.after not in (FREE, RESERVED) and any(level == "wire" for level, _ in change.breaks):
                conflicts.setdefault(step.owner, set()).add(step.element)
    views = {}
    for old, new in judgement.comparison.types:
        name = next(declared.full_name for declared in (new, old) if declared)
        numbers = _number_line(old, new, last_retired(judgement.ledger.get(name, ())), conflicts.get(name, ()))
        views[name] = TypeView(name, tuple(lines_of(old) if old else ()), tuple(lines_of(new) if new else ()), numbers)
    return tuple(views.values())


def _number_line(
    old: Type | None, new: Type | None, retired: Mapping[int, Retired], conflicts: Collection[str]
) -> tuple[NumberSpan, ...]:
    live, former = _holders(new), {number: entry.name for number, entry in retired.items()} | _holders(old)
    spans = [
        NumberSpan(
            number, number, "conflict", name if former.get(number, name) == name else f"{name}, was {former[number]}"
        )
        if str(number) in conflicts
        else NumberSpan(number, number, "live", name)
        for number, name in live.items()
    ]
    reserved = new.reserved if new else ()
    for number, name in former.items():
        if number not in live:
            label = f"was {name}, {'reserved' if intervals.contains(reserved, number) else 'not reserved'}"
            spans.append(NumberSpan(number, number, "retired", label))
    rest = intervals.minus(reserved, intervals.of_numbers([*live, *former]))
    return tuple(sorted(spans + [NumberSpan(first, last, "reserved", "") for first, last in rest]))


def _holders(declared: Type | None) -> dict[int, str]:
    if isinstance(declared, Enum):
        return {number: names[0] for number, names in declared.names_at.items()}
    return {field.number: field.name for field in declared.fields} if declared else {}


def stale_diffs(delta: Delta) -> dict[str, str]:
    """For each golden that would be rewritten, by its stored path."""
    diffs = {}
    for path in delta.changed:
        new = text.decode(delta.new.snapshot.read(delta.new.stored(path)[0])).split("\n")
        for stored in delta.old.differing[path]:
            old = text.decode(delta.old.snapshot.read(stored)).split("\n")
            lines = difflib.unified_diff(old, new if stored == path else old[:1] + new[1:], lineterm="")
            diffs[stored] = "\n".join(list(lines)[2:])
    return diffs
