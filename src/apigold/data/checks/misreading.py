"""Finds the values that the new schema misreads, at any depth, in records that it can parse."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from apigold.base import limits
from apigold.data.checks import comparing
from apigold.data.checks.columns import at_rows
from apigold.data.checks.damage import Hit
from apigold.data.checks.payloads import payloads_in, unpacked
from apigold.data.checks.plan import MessagePlan, Planner
from apigold.data.checks.refusal import refusals
from apigold.data.reading.encodings import RecordStyle


class Readings(NamedTuple):
    """Messages of one type as the old and the new schema read them, with the record that each belongs to."""

    records: Sequence[int]
    olds: Sequence[Any]
    news: Sequence[Any]


def misreadings(plan: MessagePlan, readings: Readings, planner: Planner, depth: int = 0) -> Iterator[Hit]:
    records, olds, news = readings
    if not records or not plan.has_risk or depth > limits.NESTING:
        return
    if plan.is_any:
        yield from _in_anys(readings, planner, depth)
        return
    hits = [*comparing.damage_by_presence(plan, olds), *comparing.missing_required(plan, news)]
    hits += [*comparing.lost_zeros(plan, news), *comparing.reused_enum_numbers(plan, news)]
    for field in plan.fields:
        leads_on = field.inner is not None and field.inner.has_risk
        if not field.may_misread and not leads_on:
            continue
        was, now, incomplete = comparing.side_by_side(field, olds, news)
        if field.may_misread:
            hits += comparing.misread_values(field, was, now, incomplete)
        if field.inner and leads_on:
            inside = Readings(at_rows(records, was.rows), was.items, now.items)
            yield from misreadings(field.inner, inside, planner, depth + 1)
    yield from (hit._replace(records=at_rows(records, hit.records)) for hit in hits)


def _in_anys(anys: Readings, planner: Planner, depth: int) -> Iterator[Hit]:
    for payloads in payloads_in(anys.olds, planner, planner.old):
        name, plan, (rows, olds, _) = payloads
        if plan is None:
            yield Hit(payloads.lost_type, at_rows(anys.records, rows))
            continue
        if not plan.has_risk:
            continue
        now = unpacked(anys.news, rows, name, planner.new)
        if len(now.rows) < len(rows):
            by_row = dict(zip(rows, olds, strict=True))
            for row in sorted(by_row.keys() - now.rows):
                yield from refusals(plan, by_row[row], anys.records[row], RecordStyle(b"", "wire"), planner, depth + 1)
            olds = [by_row[row] for row in now.rows]
        yield from misreadings(plan, Readings(at_rows(anys.records, now.rows), olds, now.items), planner, depth + 1)
