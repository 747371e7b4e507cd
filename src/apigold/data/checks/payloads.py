"""What `Any`s hold, as far as the old schema knows its type."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from apigold.data.checks.columns import Column
from apigold.data.checks.damage import Cause, Damage, Element
from apigold.data.checks.plan import MessagePlan, Planner
from apigold.data.reading.runtime import Runtime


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
    rows_by_type: dict[str, list[int]] = {}
    for row, packed in enumerate(anys):
        rows_by_type.setdefault(packed.type_url.rpartition("/")[2], []).append(row)
    for name, rows in rows_by_type.items():
        old = planner.schemas.old.message(name) if name.replace(".", "_").isidentifier() else None
        if old is None:
            continue
        planner.reach(name)
        parse, column = runtime.class_of(name).FromString, Column([], [])
        for row in rows:
            with suppress(DecodeError):  # What nobody could unpack before, the change has not hurt.
                column.items.append(parse(anys[row].value))
                column.rows.append(row)
        new = planner.schemas.new.message(name)
        yield Payloads(name, planner.plan(old, new) if new else None, column)
