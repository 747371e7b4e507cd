"""Prepares the HTML report's view of each changed type: its old and new text, and which numbers it uses."""

from collections.abc import Collection, Iterator, Mapping

from apigold.base import intervals
from apigold.base.breaks import has_level
from apigold.compare.change import StepsOnce
from apigold.compare.declarations import AddedDeclaration, NewType, RemovedDeclaration
from apigold.compare.services import ServicePair
from apigold.compare.types import TypePair
from apigold.engine.outcome import NumberSpan, TypeView
from apigold.engine.results import BaseResult
from apigold.ledger.elements import Element, Holds, Number
from apigold.ledger.entries import Retired, last_retired
from apigold.schema.index import Schema
from apigold.schema.model import Enum, Message, Service, Type
from apigold.schema.proto_text import declaration_lines, header_lines, max_number, service_lines, syntax_statement


def type_views(result: BaseResult) -> tuple[TypeView, ...]:
    conflicts: dict[str, set[Element]] = {}
    steps = StepsOnce()
    for change in result.comparison.changes:
        for step in steps.of(change):
            if isinstance(step.after, Holds) and has_level(change.breaks, "wire"):
                conflicts.setdefault(step.owner, set()).add(step.element)
    views = {}
    for name, old, new in _reported(result):
        numbers: tuple[NumberSpan, ...] = ()
        if not isinstance(old, Service) and not isinstance(new, Service):
            numbers = _number_line(
                old, new, last_retired(result.released_ledger.get(name, ())), conflicts.get(name, ())
            )
        with_syntax = bool(old and new and old.file.syntax != new.file.syntax)
        views[name] = TypeView(name, _lines(old, with_syntax), _lines(new, with_syntax), numbers)
        if old and not new:
            views[name] = views[name]._replace(
                removed_members=tuple(member.removeprefix(f"{name}.") for member in _members(old, result.schemas.old)),
                is_package_removed=result.schemas.is_package_removed(old.file.package),
            )
    symbols = {change.symbol for change in result.comparison.changes}
    for pair in result.comparison.pair.files:
        if pair.symbol in symbols and (was := header_lines(pair.old)) != (now := header_lines(pair.new)):
            views[pair.symbol] = TypeView(pair.symbol, tuple(was), tuple(now), ())
    return tuple(views.values())


def _reported(result: BaseResult) -> Iterator[tuple[str, Type | Service | None, Type | Service | None]]:
    scopes = {name for change in result.comparison.changes for name in (change.scope, change.symbol)}
    for pair in result.comparison.pair.parts():
        if isinstance(pair, RemovedDeclaration):
            yield pair.symbol, pair.old, None
        elif isinstance(pair, TypePair | ServicePair) and pair.symbol in scopes:
            yield pair.symbol, pair.old, pair.new
        elif isinstance(pair, NewType | AddedDeclaration) and pair.symbol in scopes:
            yield pair.symbol, None, pair.new


def _members(declared: Type | Service, schema: Schema) -> Iterator[str]:
    """Yield the full name of everything in a declaration. An enum's values are named as members of the enum."""
    if isinstance(declared, Service):
        yield from (method.full_name for method in declared.methods.values())
        return
    for inner in schema.with_nested(declared):
        if inner is not declared:
            yield inner.full_name
        members = inner.values if isinstance(inner, Enum) else (*inner.fields, *inner.extensions)
        yield from (f"{inner.full_name}.{member.name}" for member in members)


def _lines(declared: Type | Service | None, with_syntax: bool) -> tuple[str, ...]:
    """Return the declaration as .proto text. `with_syntax` adds the file's syntax line, for when that changed."""
    if declared is None:
        return ()
    lines = service_lines(declared) if isinstance(declared, Service) else declaration_lines(declared)
    return (syntax_statement(declared.file), *lines) if with_syntax else tuple(lines)


def _number_line(
    old: Type | None, new: Type | None, retired: Mapping[int, Retired], conflicts: Collection[Element]
) -> tuple[NumberSpan, ...]:
    """Divide all of a type's numbers into ranges that are in use, reused, retired, reserved or free."""
    live = _names_by_number(new)
    former = {number: entry.name for number, entry in retired.items()} | _names_by_number(old)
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
    spans += [NumberSpan(first, last, "reserved", "") for first, last in rest]
    if new is None:
        return tuple(sorted(spans))
    if isinstance(new, Message):
        for_extensions = intervals.minus(new.extension_ranges, _covered(spans))
        spans += [NumberSpan(first, last, "reserved", "for extensions") for first, last in for_extensions]
    spans += _free_spans(new, _covered(spans))
    return tuple(sorted(span._replace(is_open_ended=span.last == max_number(new)) for span in spans))


def _free_spans(declared: Type, taken: intervals.Intervals) -> list[NumberSpan]:
    lowest = 1 if isinstance(declared, Message) else min(declared.names_at)
    free = intervals.minus(((lowest, max_number(declared)),), taken)
    return [NumberSpan(first, last, "free", "") for first, last in free]


def _covered(spans: list[NumberSpan]) -> intervals.Intervals:
    return intervals.merged((span.first, span.last) for span in spans)


def _names_by_number(declared: Type | None) -> dict[int, str]:
    if isinstance(declared, Enum):
        return {number: names[0] for number, names in declared.names_at.items()}
    return {field.number: field.name for field in declared.fields} if declared else {}
