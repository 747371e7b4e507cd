"""Every rule that bears on one message, enum or service that is in both versions, or only in the new one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from apigold.rules import details, google_api, java
from apigold.rules.change import Change, Hop
from apigold.rules.context import Context
from apigold.rules.enum_values import ENUM_VALUE_ADDED, ENUM_VALUE_NUMBER_REUSED, value_changes
from apigold.rules.enums import enum_changes
from apigold.rules.field_matching import match_fields
from apigold.rules.field_turnover import FIELD_ADDED, FIELD_NUMBER_REUSED, turnover_changes
from apigold.rules.generated_code import Shift, field_shifts, generated_code_changes, type_shifts
from apigold.rules.messages import message_changes
from apigold.rules.numbering import Numbering, Slots
from apigold.rules.options import Element, other_change
from apigold.rules.reserved import RESERVED_NAME_USED, RESERVED_NUMBER_USED
from apigold.rules.services import service_changes
from apigold.schema.model import Enum, Message, Service, Type

REUSE_RULES = (FIELD_NUMBER_REUSED, ENUM_VALUE_NUMBER_REUSED)
RESERVED_USE_RULES = (RESERVED_NUMBER_USED, RESERVED_NAME_USED)


def type_changes(
    old: Slots, new: Slots, moves: Mapping[str, str], context: Context
) -> tuple[list[Change], list[Shift]]:
    """The changes, and the shifts in generated code that the type's file caused, to be said once for the file."""
    was, now = old.owner, new.owner
    numbering = Numbering(old, new, context.ledger.get(now.full_name, ()))
    by_shape = was.imported or now.imported
    shifts = [] if by_shape else list(type_shifts(was, now))
    has_moved = moves.get(was.file.name, was.file.name) != now.file.name
    if isinstance(was, Message) and isinstance(now, Message):
        match = match_fields(was, now, numbering, context)
        changes = list(message_changes(match, context))
        if by_shape:
            match = match._replace(pairs=[pair for pair in match.pairs if pair[0].is_extension])
        else:
            changes += [
                *google_api.newly_required_fields(match),
                *java.accessor_clashes(match, context.old, context.new),
            ]
        shifts += [shift for pair in match.pairs for shift in field_shifts(*pair)]
        changes += generated_code_changes(shift for shift in shifts if not shift.of_file)
        changes = _without_plain_additions(changes) + list(details.field_details(match, changes))
    else:
        assert isinstance(was, Enum) and isinstance(now, Enum)
        changes = list(enum_changes(was, now, numbering, lambda: _users(was, now, context)))
        if not by_shape:
            changes += [*java.unrecognized_clash(was, now), *generated_code_changes(s for s in shifts if not s.of_file)]
            changes = _without_plain_additions(changes) + list(details.value_details(was, now))
    element = Element(now.full_name, now.file.name, now.full_name, "", was.node, now.node)
    if not by_shape:
        changes += details.annotation_and_option_changes(element, details.judged_options(now.full_name, changes))
        if not any(change.breaks for change in changes):
            changes += details.leftover(element, details.range_spellings(was, now))
    elif was.imported and not now.imported:
        changes.append(other_change(element, "was only imported, and is now guarded"))
    elif was.imported and not changes and was.file.node != now.file.node:
        changes.append(other_change(element, f"is declared in another way in {now.file.name}, to the same effect"))
    inherited = [shift for shift in shifts if shift.of_file]
    if has_moved and not by_shape:  # Its new file has not changed.
        return changes + list(
            generated_code_changes(s._replace(symbol=now.full_name, of_file=False) for s in inherited)
        ), []
    return changes, inherited


def claims_of_new_type(new: Slots, context: Context) -> Iterator[Change]:
    """A new type's members are not listed, but it may have had a former life, or use what it reserves."""
    now = new.owner
    entries = context.ledger.get(now.full_name, ())
    if isinstance(now, Enum):
        yield from java.unrecognized_clash(None, now)
    if not (entries or now.reserved or now.reserved_names):
        return
    if isinstance(now, Enum):
        no_values = replace(now, values=(), closed=False)
        changes = value_changes(no_values, now, Numbering(Slots(no_values), new, entries), list)
    else:
        no_fields = replace(now, fields=())
        changes = turnover_changes(match_fields(no_fields, now, Numbering(Slots(no_fields), new, entries), context))
    yield from (change for change in changes if change.rule in REUSE_RULES + RESERVED_USE_RULES)


def kept_service_changes(old: Service, new: Service, context: Context) -> list[Change]:
    element = Element(new.full_name, new.file.name, new.full_name, "", old.node, new.node)
    changes = list(service_changes(old, new, context))
    changes += [*details.method_details(old, new, changes), *details.annotation_and_option_changes(element, ())]
    return changes or list(details.leftover(element))


def _without_plain_additions(changes: Sequence[Change]) -> list[Change]:
    """An addition that breaks something is not also listed as harmless."""
    broken = {change.symbol for change in changes if change.breaks}
    return [c for c in changes if c.breaks or c.symbol not in broken or c.rule not in (FIELD_ADDED, ENUM_VALUE_ADDED)]


def _users(old: Type, new: Type, context: Context) -> list[Hop]:
    hops = []
    for owner, field in context.new.users(new.full_name):
        if old_owner := context.old.message(context.old_name(owner.full_name)):
            was = (
                field._replace(type_name=old.full_name) if field.is_extension else old_owner.by_number.get(field.number)
            )
            if was and was.value.type_name == old.full_name:
                hops.append(Hop(old_owner, owner, was, field))
    if context.new.is_partial:  # The files that were left out still use it.
        outside = ((owner, f) for owner, f in context.old.users(old.full_name) if not context.new.type(owner.full_name))
        hops += [Hop(owner, owner, field, field) for owner, field in outside]
    return hops
