"""Whether a type is used in some way: because the config says so, or because it is inside a message that is."""

from collections import deque
from typing import NamedTuple

from apigold.base.full_names import simple_name
from apigold.compare.pair import Schemas, answered_once
from apigold.compare.usage import former_method, lasting_holders
from apigold.schema.model import Field, Method

_MASK = "google.protobuf.FieldMask"
# A mask with one of these words in its name picks from the response, and not from what stands beside it.
_WORDS_FOR_READING = {"read", "response", "result", "return", "view"}


class Use(NamedTuple):
    """`origin` is the type or field at which the use begins. `setting` is None if it was inferred."""

    origin: str
    setting: str | None


def declared_use(use: str, old_name: str, schemas: Schemas) -> str | None:
    """The setting that says so of this very type or field."""
    label = schemas.preferences.declaring_use(use, old_name)
    return f'{label}: used-as = ["{use}"]' if label else None


@answered_once
def use_of(use: str, type_name: str, schemas: Schemas) -> Use | None:
    """The nearest, through the fields that both versions have. The name is the new one."""
    pending, seen = deque([type_name]), {type_name}
    unused = _known_as_unused(use, schemas)
    while pending:
        found, holders = _own_use_or_holders(use, pending.popleft(), schemas)
        if found:
            return found
        for holder in holders:
            if holder not in seen and holder not in unused:
                seen.add(holder)
                pending.append(holder)
    unused.update(seen)
    return None


@answered_once
def _known_as_unused(use: str, schemas: Schemas) -> set[str]:
    """It fills with the types from which a search found nothing, so that no later one goes through them."""
    return set()


@answered_once
def _own_use_or_holders(use: str, type_name: str, schemas: Schemas) -> tuple[Use | None, list[str]]:
    """The use that begins at the type or at a field that has it. Else the messages from which one would reach it."""
    if setting := declared_use(use, schemas.old_name(type_name), schemas):
        return Use(type_name, setting), []
    holders = []
    for old, new in lasting_holders(type_name, schemas):
        if found := use_beginning_at(use, old, new, schemas):
            return found, []
        if leads_inside(use, old):
            holders.append(new.owner)
    return None, holders


def leads_inside(use: str, field: Field) -> bool:
    """A mask's path ends at a list or a map, and cannot name an extension."""
    return use != "field-mask" or not (field.repeated or field.is_extension)


def use_beginning_at(use: str, old: Field, new: Field, schemas: Schemas) -> Use | None:
    """The use of what a field holds, if that follows from the field alone."""
    if leads_inside(use, old) and (setting := declared_use(use, old.full_name, schemas)):
        return Use(new.owner if declared_use(use, old.owner, schemas) else new.full_name, setting)
    if use == "field-mask" and (mask := _masks_by_number(old.owner, new.owner, schemas).get(old.number)):
        return Use(mask.full_name, None)
    return None


@answered_once
def _masks_by_number(old_request: str, new_request: str, schemas: Schemas) -> dict[int, Field]:
    """For each field of a request, the `FieldMask` whose paths lead into it, or into each of its items."""
    request = schemas.old.message(old_request)
    masks = [field for field in request.fields if field.type_name == _MASK] if request else []
    if request is None or not masks:
        return {}
    methods = (former_method(method, schemas) for method in schemas.new.methods_using(new_request))
    calls = [method for method in methods if method and method.request == old_request]
    if not calls and not old_request.endswith("Request"):  # It may be part of a batch, or its service lie elsewhere.
        return {}
    messages = [field for field in request.fields if field.kind == "message" and not field.entry and field not in masks]
    found: dict[int, Field] = {}
    for mask in masks:
        named = [field for field in messages if mask.name in (f"{field.name}_mask", f"{field.name}_update_mask")]
        if not named and not _WORDS_FOR_READING.isdisjoint(mask.name.split("_")):
            named = [field for field in messages if any(call.response == field.type_name for call in calls)]
        elif not named:
            named = [field for field in messages if _is_subject(field, calls)]
            named = named or [field for field in messages if not field.repeated] or messages
        for field in named:
            found.setdefault(field.number, mask)
    return found


def _is_subject(field: Field, calls: list[Method]) -> bool:
    """Beside the message that it updates, a request may hold others, such as options for the call."""
    name = simple_name(field.type_name)
    is_named = field.owner.endswith((f"{name}Request", f"{name}sRequest"))
    return is_named or any(call.response == field.type_name or call.name.endswith(name) for call in calls)
