"""Which old field is which new one: by name if the name survives, otherwise by number."""

from typing import NamedTuple

from apigold.rules.change import Hop
from apigold.rules.context import Context
from apigold.rules.numbering import Numbering
from apigold.rules.value_types import same_type, type_verdict
from apigold.schema.model import Field, Message


class FieldMatch(NamedTuple):
    old: Message
    new: Message
    numbering: Numbering
    pairs: list[tuple[Field, Field]]
    removed: list[Field]
    added: list[Field]

    def hop(self, old: Field | None, new: Field | None) -> Hop:
        return Hop(self.old, self.new, old, new)


def match_fields(old: Message, new: Message, numbering: Numbering, context: Context) -> FieldMatch:
    match = FieldMatch(old, new, numbering, [], [], [])
    unclaimed = {_identity(field): field for field in numbering.new.fields.values()}
    unmatched = []
    for field in numbering.old.fields.values():
        if heir := unclaimed.pop(f"[{context.new_name(field.full_name)}]" if field.is_extension else field.name, None):
            match.pairs.append((field, heir))
        else:
            unmatched.append(field)
    by_number = {field.number: field for field in unclaimed.values()}
    for field in unmatched:
        if (heir := by_number.get(field.number)) and _could_be_renamed(match.hop(field, heir), context):
            match.pairs.append((field, by_number.pop(field.number)))
        else:
            match.removed.append(field)
    match.added.extend(by_number.values())
    return match


def _identity(field: Field) -> str:
    return f"[{field.full_name}]" if field.is_extension else field.name


def _could_be_renamed(hop: Hop, context: Context) -> bool:
    """Otherwise the number was reused."""
    old, new = hop.old, hop.new
    assert old and new
    if old.name == new.name:
        return True
    if old.repeated != new.repeated:
        return False
    if same_type(old, new, context):
        return True
    both_named = old.kind == new.kind and bool(old.value.type_name and new.value.type_name)
    return both_named and all(level != "wire" for level, _ in type_verdict(hop, context).breaks)
