"""The names that each use writes for a type's members, and those that it reads."""

from collections.abc import Iterator
from typing import NamedTuple

from apigold.base.full_names import simple_name
from apigold.base.text_tree import scalar
from apigold.compare.numbering import Members
from apigold.schema.model import Enum, Field


class Spelling(NamedTuple):
    """`name` is the member's own, and `written` what stands in the data."""

    number: int
    name: str
    written: str
    field: Field | None = None


def unread(use: str, writer: Members, reader: Members | None) -> list[Spelling]:
    """Return the names that one version writes and the other does not know. `reader` is None for a scalar."""
    known = {spelling.written for spelling in _spellings(use, reader, is_reading=True)} if reader else set()
    unknown: dict[tuple[int, str], Spelling] = {}
    for spelling in _spellings(use, writer, is_reading=False):
        if spelling.written not in known:  # A field that loses both of its JSON keys is reported once.
            unknown.setdefault((spelling.number, spelling.name), spelling)
    return list(unknown.values())


def _spellings(use: str, members: Members, is_reading: bool) -> Iterator[Spelling]:
    if isinstance(members.owner, Enum):
        for number, names in members.owner.names_at.items() if use != "field-mask" else ():
            # JSON is printed with a number's first name. Text is written by people, who may use any.
            yield from (Spelling(number, name, name) for name in (names if is_reading or use == "text" else names[:1]))
        return
    for number, field in members.fields.items():
        if use == "strict-json":
            keys = field.json_keys  # People and some printers write a field's own name, and every parser takes it.
        elif field.is_extension:
            keys = (f"[{field.full_name}]",) if use == "text" else ()
        elif use == "text" and scalar(field.node, "type") == "TYPE_GROUP" and not is_reading:
            keys = (simple_name(field.type_name),)
        elif use == "text" and field.delimited and simple_name(field.type_name).lower() == field.name:
            keys = (field.name, simple_name(field.type_name))
        else:
            keys = (field.name,)
        yield from (Spelling(number, field.name, key, field) for key in keys)
