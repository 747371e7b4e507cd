"""Matches the fields of two versions of a message, by name first and then by number."""

from apigold.base.breaks import has_level
from apigold.base.text_tree import scalar
from apigold.compare.change import FieldVersions
from apigold.compare.compatibility import field_compatibility, same_type
from apigold.compare.numbering import Members
from apigold.compare.pair import Schemas
from apigold.schema.model import Field, Message, is_deprecated


def match_fields(
    old: Members, new: Members, schemas: Schemas
) -> tuple[list[tuple[Field, Field]], list[Field], list[Field]]:
    """Return both versions of each field that was kept, the fields that were removed, and those that were added."""
    assert isinstance(old.owner, Message) and isinstance(new.owner, Message)
    kept, unmatched, removed = [], [], []
    unclaimed = {_identity(field, field.full_name): field for field in new.fields.values()}
    for field in old.fields.values():
        full_name = schemas.new_name(field.full_name) if field.is_extension else field.full_name
        name = _name_of_renamed_deprecated(field, old.owner, new.owner, schemas) or _identity(field, full_name)
        if namesake := unclaimed.pop(name, None):
            kept.append((field, namesake))
        else:
            unmatched.append(field)
    by_number = {field.number: field for field in unclaimed.values()}
    for field in unmatched:
        successor = by_number.get(field.number)
        if successor and _could_be_renamed(FieldVersions(old.owner, new.owner, field, successor), schemas):
            kept.append((field, by_number.pop(field.number)))
        else:
            removed.append(field)
    return kept, removed, list(by_number.values())


def _identity(field: Field, full_name: str) -> str:
    return f"[{full_name}]" if field.is_extension else field.name


def _name_of_renamed_deprecated(old: Field, old_owner: Message, new_owner: Message, schemas: Schemas) -> str | None:
    """Return the new name of a deprecated field that stays deprecated, and keeps its number, type and label.

    Such a field is matched by its number, since it was probably renamed to free its name for a new field.
    """
    new = new_owner.by_number.get(old.number)
    if new is None or old.is_extension or new.name in old_owner.by_name:
        return None
    stays_deprecated = is_deprecated(old.node) and is_deprecated(new.node)
    return new.name if stays_deprecated and old.repeated == new.repeated and same_type(old, new, schemas) else None


def _could_be_renamed(versions: FieldVersions, schemas: Schemas) -> bool:
    """Return whether two fields with one number are alike enough to be a rename. If not, the number was reused."""
    old, new = versions.old, versions.new
    assert old and new
    if old.name == new.name:
        return True
    # A deprecated field is unlikely to return to use, so a live field on its number counts as reuse.
    if old.repeated != new.repeated or scalar(old.options, "deprecated") == "true":
        return False
    if same_type(old, new, schemas):
        return True
    have_named_types = old.kind == new.kind and bool(old.value.type_name and new.value.type_name)
    return have_named_types and not has_level(field_compatibility(versions, schemas).breaks, "wire")
