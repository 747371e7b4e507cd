"""What `Any`s hold, as far as the old schema knows its type."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from apigold.data.checks.columns import Column, picked
from apigold.data.checks.damage import Cause, Damage, Element
from apigold.data.checks.plan import MessagePlan, Planner
from apigold.data.reading.runtime import Runtime, joined


class Payloads(NamedTuple):
    """Those of one type. They have no `plan` if the new schema has no message of that name."""

    type_name: str
    plan: MessagePlan | None
    column: Column

    @property
    def lost_type(self) -> Damage:
        return Damage(Cause.LOST_TYPE, (Element(self.type_name),))


def payloads_in(anys: Sequence[Any], planner: Planner, runtime: Runtime) -> Iterator[Payloads]:
    """`runtime` is one of the planner's for the old schema."""
    for name, rows in _rows_by_type(anys).items():
        old = planner.schemas.old.message(name) if name.replace(".", "_").isidentifier() else None
        if old is None:
            continue
        planner.reach(name)
        new = planner.schemas.new.message(name)
        # What nobody could unpack before, the change has not hurt.
        yield Payloads(name, planner.plan(old, new) if new else None, unpacked(anys, rows, name, runtime))


def unpacked(anys: Sequence[Any], rows: list[int], type_name: str, runtime: Runtime) -> Column:
    """The payloads in these rows, without those that cannot be parsed."""
    encoded = list(map(attrgetter("value"), picked(anys, rows)))
    with suppress(DecodeError):
        return Column(rows, runtime.batch_class(type_name).FromString(joined(encoded)).records[:])
    parse, column = runtime.class_of(type_name).FromString, Column([], [])
    for row, payload in zip(rows, encoded, strict=True):
        with suppress(DecodeError):
            column.items.append(parse(payload))
            column.rows.append(row)
    return column


def _rows_by_type(anys: Sequence[Any]) -> dict[str, list[int]]:
    urls = list(map(attrgetter("type_url"), anys))
    names = {url: url.rpartition("/")[2] for url in set(urls)}
    rows_by_type: dict[str, list[int]] = {}
    for row, url in enumerate(urls):
        rows_by_type.setdefault(names[url], []).append(row)
    return rows_by_type
