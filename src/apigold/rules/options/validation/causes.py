"""Explains why validation refuses more than it did: a rule changed, or something changed under an unchanged rule."""

import re
from typing import TYPE_CHECKING

from apigold.base.record import Record
from apigold.compare.edit_links import NO_LINKS, FactKind, Links
from apigold.compare.pair import Schemas
from apigold.contracts.validation.options import libraries_of
from apigold.schema.proto_text import declaration

if TYPE_CHECKING:
    from apigold.contracts.validation.reading import FieldRules, MessageRules

_NEW_RULE = "is now held to"


class Cause(Record):
    """Holds the wording and the fix of a finding. `opening` goes between the symbol and the rule in its message."""

    opening: str
    fix: str
    links: Links = NO_LINKS


def field_cause(old: "FieldRules", new: "FieldRules", old_rules: str, schemas: Schemas) -> Cause:
    """Explain why a field's rules refuse more. `old_rules` is the text that the fix tells the user to restore."""
    has_same_rules = _as_written(old) == _as_written(new)
    if has_same_rules and (cause := _lost_values(old, new, schemas) or _other_declaration(old, new)):
        return cause
    was, now = libraries_of(old.field), libraries_of(new.field)
    if has_same_rules and was and (gained := now - was):
        return Cause(f"is now held to {min(gained)}'s meaning of", f"keep validating it with {min(was)} alone")
    return Cause(_NEW_RULE, f"restore its rules ({old_rules})")


def _as_written(rules: "FieldRules") -> set[str]:
    """Return the texts of the rules, without the numbers after `defined_only`, which come from the enum."""
    return {re.sub(r"(defined_only = true) \(.*\)", r"\1", constraint.rule) for constraint in rules.constraints}


def _lost_values(old: "FieldRules", new: "FieldRules", schemas: Schemas) -> Cause | None:
    """Blame the field's enum, if it has lost values that `defined_only` now refuses."""
    was, now = schemas.old.enum(old.field.value.type_name), schemas.new.enum(new.field.value.type_name)
    if not was or not now or schemas.new_name(was.full_name) != now.full_name:
        return None
    lost = [value for value in was.values if value.number not in now.names_at]
    if not lost or not any("defined_only" in constraint.rule for constraint in new.constraints):
        return None
    fix = f"restore {' '.join(f'`{value.name} = {value.number};`' for value in lost)} to {now.full_name}"
    if now.reserved != was.reserved or now.reserved_names != was.reserved_names:
        fix += ", and drop the new reservations"
    opening = f"can no longer be {' or '.join(value.name for value in lost)}: {now.full_name} has changed under"
    return Cause(opening, fix, NO_LINKS.sharing((FactKind.UNDEFINED, now.full_name)))


def _other_declaration(old: "FieldRules", new: "FieldRules") -> Cause | None:
    """Blame the field's declaration, if its presence, default or type has changed."""
    was, now = old.field, new.field
    if (was.has_presence, was.default, was.value.kind) == (now.has_presence, now.default, now.value.kind):
        return None
    if was.oneof != now.oneof:
        return None
    links = NO_LINKS.following((FactKind.REDECLARED, now.full_name))
    return Cause("is declared in another way under", f"restore `{declaration(was)}`", links)


def message_cause(old: "MessageRules", new: "MessageRules", oneof: str) -> Cause:
    """Explain why a rule on several fields refuses more. A required oneof may have lost a member."""
    was, now = ([g for g in rules.groups if oneof and g.oneof == oneof and g.needs_one] for rules in (old, new))
    if was and now and (lost := sorted(was[0].numbers - now[0].numbers)):
        names = ", ".join(old.fields[number].field.name for number in lost)
        return Cause(f"has lost {names}, and still has", f"keep {names} in the oneof")
    return Cause(_NEW_RULE, "keep its rules and fields as they were")
