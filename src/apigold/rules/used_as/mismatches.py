"""Finds the names of fields and enum values that one version writes into data and the other version cannot read."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from apigold.base.full_names import simple_name
from apigold.base.record import Record
from apigold.base.text_tree import scalar
from apigold.compare.change import FieldVersions, Probe
from apigold.compare.numbering import Members
from apigold.compare.pair import Schemas, answered_once
from apigold.rules.used_as.reach import leads_inside
from apigold.schema.model import Enum, Field, Message


class WrittenName(Record):
    """A field or enum value, with the text that stands for it in the data (`written`), such as its JSON name."""

    number: int
    name: str
    written: str
    field: Field | None = None


def unread(use: str, writer: Members, reader: Members | None) -> list[WrittenName]:
    """Return the names that one version writes and the other does not know. `reader` is None for a scalar."""
    known = {member.written for member in _written_names(use, reader, is_reading=True)} if reader else set()
    unknown: dict[tuple[int, str], WrittenName] = {}
    for member in _written_names(use, writer, is_reading=False):
        if member.written not in known:  # A field that loses both of its JSON keys is reported once.
            unknown.setdefault((member.number, member.name), member)
    return list(unknown.values())


def _written_names(use: str, members: Members, is_reading: bool) -> Iterator[WrittenName]:
    if isinstance(members.owner, Enum):
        for number, names in members.owner.names_at.items() if use != "field-mask" else ():
            # JSON printers write only a number's first alias, but people who write text format may use any alias.
            written = names if is_reading or use == "text" else names[:1]
            yield from (WrittenName(number, name, name) for name in written)
        return
    for number, field in members.fields.items():
        if use == "strict-json":
            keys = field.json_keys  # These are the JSON name and the field's own name, since either may be written.
        elif field.is_extension:
            keys = (f"[{field.full_name}]",) if use == "text" else ()
        elif use == "text" and scalar(field.node, "type") == "TYPE_GROUP" and not is_reading:
            keys = (simple_name(field.type_name),)
        elif use == "text" and field.delimited and simple_name(field.type_name).lower() == field.name:
            keys = (field.name, simple_name(field.type_name))
        else:
            keys = (field.name,)
        yield from (WrittenName(number, field.name, key, field) for key in keys)


class Mismatch(NamedTuple):
    """The unreadable names of one number. The new version cannot read `lost`, and the old one cannot read `gained`."""

    lost: WrittenName | None
    gained: WrittenName | None

    @property
    def member(self) -> WrittenName:
        either = self.lost or self.gained
        assert either
        return either


_Found = tuple[Mismatch, tuple[Probe, ...]]


def between_types(use: str, old_field: Field, new_field: Field, schemas: Schemas) -> list[_Found]:
    """Compare the names inside a field's old and new type, and return the first mismatch of each kind.

    The kinds are lost, gained, and both. The result is cached, since many fields may make the same change.
    """
    return _first_of_each_kind(use, _types_inside(use, old_field, new_field), schemas)


def _types_inside(use: str, old: Field, new: Field) -> tuple[str, ...]:
    """Return the type of each field, or "" for a field that the use does not lead into."""
    return tuple(field.value.type_name if leads_inside(use, field) else "" for field in (old, new))


@answered_once
def _first_of_each_kind(use: str, types: tuple[str, ...], schemas: Schemas) -> list[_Found]:
    by_kind: dict[tuple[bool, bool], _Found] = {}
    for mismatch, probes in _at_any_depth(use, types, schemas):
        by_kind.setdefault((mismatch.lost is None, mismatch.gained is None), (mismatch, probes))
    return list(by_kind.values())


def _at_any_depth(use: str, types: tuple[str, ...], schemas: Schemas) -> Iterator[_Found]:
    """Yield the mismatches in an old and a new type and in the types inside those, following fields by name."""
    pending, seen = deque([types]), set()
    while pending:
        names = pending.popleft()
        if names in seen or not names[0] or schemas.new_name(names[0]) == names[1]:
            continue
        seen.add(names)
        old, new = schemas.old.type(names[0]), schemas.new.type(names[1]) if names[1] else None
        if old is None or (use == "strict-json" and old.full_name.startswith("google.protobuf.")):
            continue
        if new is None or type(new) is not type(old):
            yield from ((Mismatch(member, None), ()) for member in unread(use, Members(old), None))
            continue
        old_members, new_members = Members(old), Members(new)
        for mismatch in mismatches_between(use, old_members, new_members):
            yield mismatch, probes_of_number(mismatch.member.number, old_members, new_members)
        by_name = {field.name: field for field in new_members.fields.values()}
        pending += [_types_inside(use, f, by_name[f.name]) for f in old_members.fields.values() if f.name in by_name]


def probes_of_number(number: int, old: Members, new: Members) -> tuple[Probe, ...]:
    if not isinstance(old.owner, Message) or not isinstance(new.owner, Message):
        return ()
    return (Probe((FieldVersions(old.owner, new.owner, old.fields.get(number), new.fields.get(number)),)),)


def mismatches_between(use: str, old: Members, new: Members) -> list[Mismatch]:
    gained = {member.number: member for member in unread(use, new, old)} if use == "strict-json" else {}
    lost = [Mismatch(member, gained.pop(member.number, None)) for member in unread(use, old, new)]
    return lost + [Mismatch(None, member) for member in gained.values()]
