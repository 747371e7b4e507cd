"""What only the HTML report shows: changed types side by side, and their number lines."""

from collections.abc import Collection, Iterator, Mapping

from apigold.base import intervals
from apigold.base.breaks import has_level
from apigold.compare.declarations import NewType, RemovedDeclaration
from apigold.compare.types import TypePair
from apigold.engine.judgement import Judgement
from apigold.engine.outcome import NumberSpan, TypeView
from apigold.ledger.elements import Element, Holds, Number
from apigold.ledger.entries import Retired, last_retired
from apigold.schema.model import Enum, Service, Type
from apigold.schema.proto_text import lines_of


def type_views(judgement: Judgement) -> tuple[TypeView, ...]:
    conflicts: dict[str, set[Element]] = {}
    for change in judgement.comparison.changes:
        for step in change.steps:
            if isinstance(step.after, Holds) and has_level(change.breaks, "wire"):
                conflicts.setdefault(step.owner, set()).add(step.element)
    views = {}
    for name, old, new in _reported_types(judgement):
        numbers = _number_line(old, new, last_retired(judgement.ledger.get(name, ())), conflicts.get(name, ()))
        views[name] = TypeView(name, tuple(lines_of(old) if old else ()), tuple(lines_of(new) if new else ()), numbers)
    return tuple(views.values())


def _reported_types(judgement: Judgement) -> Iterator[tuple[str, Type | None, Type | None]]:
    scopes = {change.scope for change in judgement.comparison.changes}
    for pair in judgement.comparison.pair.parts():
        if isinstance(pair, RemovedDeclaration) and not isinstance(pair.old, Service):
            yield pair.symbol, pair.old, None
        elif isinstance(pair, TypePair) and pair.scope in scopes:
            yield pair.symbol, pair.old, pair.new
        elif isinstance(pair, NewType) and pair.scope in scopes:
            yield pair.symbol, None, pair.new


def _number_line(
    old: Type | None, new: Type | None, retired: Mapping[int, Retired], conflicts: Collection[Element]
) -> tuple[NumberSpan, ...]:
    live, former = _holders(new), {number: entry.name for number, entry in retired.items()} | _holders(old)
    spans = []
    for number, name in live.items():
        if Number(number) in conflicts:
            label = name if former.get(number, name) == name else f"{name}, was {former[number]}"
            spans.append(NumberSpan(number, number, "conflict", label))
        else:
            spans.append(NumberSpan(number, number, "live", name))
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
