"""The names that one version writes and the other does not read, in one type or below a field whose type changes."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from apigold.compare.change import FieldVersions, Probe
from apigold.compare.numbering import Members
from apigold.compare.pair import Schemas
from apigold.rules.uses.reach import leads_inside
from apigold.rules.uses.spellings import Spelling, unread
from apigold.schema.model import Field, Message


class Mismatch(NamedTuple):
    """One number's name that the new version does not read, or that the old one does not, or both."""

    lost: Spelling | None
    gained: Spelling | None

    @property
    def spelling(self) -> Spelling:
        either = self.lost or self.gained
        assert either
        return either


_Found = tuple[Mismatch, tuple[Probe, ...]]
_compared: WeakKeyDictionary[Schemas, dict[tuple[str, str, str], list[_Found]]] = WeakKeyDictionary()


def between_types(use: str, old_field: Field, new_field: Field, schemas: Schemas) -> list[_Found]:
    """The first mismatch of each kind: lost, gained, or both. Two types are compared once, however many fields ask."""
    if not leads_inside(use, old_field):
        return []
    key = (use, old_field.value.type_name, new_field.value.type_name if leads_inside(use, new_field) else "")
    known = _compared.setdefault(schemas, {})
    if key not in known:
        by_kind: dict[tuple[bool, bool], _Found] = {}
        for mismatch, probes in _at_any_depth(use, old_field, new_field, schemas):
            by_kind.setdefault((mismatch.lost is None, mismatch.gained is None), (mismatch, probes))
        known[key] = list(by_kind.values())
    return known[key]


def _at_any_depth(use: str, old_field: Field, new_field: Field, schemas: Schemas) -> Iterator[_Found]:
    """Fields are matched by name, as the data does it."""
    pending, seen = deque([(old_field, new_field)]), set()
    while pending:
        was, now = pending.popleft()
        names = was.value.type_name, now.value.type_name if leads_inside(use, now) else ""
        if names in seen or not names[0] or schemas.new_name(names[0]) == names[1] or not leads_inside(use, was):
            continue
        seen.add(names)
        old, new = schemas.old.type(names[0]), schemas.new.type(names[1]) if names[1] else None
        if old is None or (use == "strict-json" and old.full_name.startswith("google.protobuf.")):
            continue
        if new is None or type(new) is not type(old):
            yield from ((Mismatch(spelling, None), ()) for spelling in unread(use, Members(old), None))
            continue
        old_members, new_members = Members(old), Members(new)
        for mismatch in mismatches_between(use, old_members, new_members):
            yield mismatch, probes_of_number(mismatch.spelling.number, old_members, new_members)
        by_name = {field.name: field for field in new_members.fields.values()}
        pending += [(field, by_name[field.name]) for field in old_members.fields.values() if field.name in by_name]


def probes_of_number(number: int, old: Members, new: Members) -> tuple[Probe, ...]:
    if not isinstance(old.owner, Message) or not isinstance(new.owner, Message):
        return ()
    return (Probe((FieldVersions(old.owner, new.owner, old.fields.get(number), new.fields.get(number)),)),)


def mismatches_between(use: str, old: Members, new: Members) -> list[Mismatch]:
    gained = {spelling.number: spelling for spelling in unread(use, new, old)} if use == "strict-json" else {}
    lost = [Mismatch(spelling, gained.pop(spelling.number, None)) for spelling in unread(use, old, new)]
    return lost + [Mismatch(None, spelling) for spelling in gained.values()]
