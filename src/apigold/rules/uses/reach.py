"""Whether a type is used in some way: because the config says so, or because it is inside a message that is."""

from collections import deque
from typing import NamedTuple

from apigold.base.full_names import simple_name
from apigold.compare.pair import Schemas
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


def use_of(use: str, type_name: str, schemas: Schemas) -> Use | None:
    """Through the fields that both versions have. The name is the new one."""
    pending, seen = deque([type_name]), {type_name}
    while pending:
        name = pending.popleft()
        if setting := declared_use(use, schemas.old_name(name), schemas):
            return Use(name, setting)
        for old, new in lasting_holders(name, schemas):
            if found := use_beginning_at(use, old, new, schemas):
                return found
            if leads_inside(use, old) and new.owner not in seen:
                seen.add(new.owner)
                pending.append(new.owner)
    return None


def leads_inside(use: str, field: Field) -> bool:
    """A mask's path ends at a list or a map, and cannot name an extension."""
    return use != "field-mask" or not (field.repeated or field.is_extension)


def use_beginning_at(use: str, old: Field, new: Field, schemas: Schemas) -> Use | None:
    """The use of what a field holds, if that follows from the field alone."""
    if leads_inside(use, old) and (setting := declared_use(use, old.full_name, schemas)):
        return Use(new.owner if declared_use(use, old.owner, schemas) else new.full_name, setting)
    if use == "field-mask" and (mask := _mask_beside(old, new, schemas)):
        return Use(mask.full_name, None)
    return None


def _mask_beside(old: Field, new: Field, schemas: Schemas) -> Field | None:
    """The `FieldMask` whose paths lead into this field of a request, or into each of its items."""
    request = schemas.old.message(old.owner)
    masks = [field for field in request.fields if field.type_name == _MASK] if request else []
    if request is None or not masks:
        return None
    methods = (former_method(method, schemas) for method in schemas.new.methods_using(new.owner))
    calls = [method for method in methods if method and method.request == old.owner]
    if not calls and not old.owner.endswith("Request"):  # It may be part of a batch, or its service lie elsewhere.
        return None
    messages = [field for field in request.fields if field.kind == "message" and not field.entry and field not in masks]
    for mask in masks:
        named = [field for field in messages if mask.name in (f"{field.name}_mask", f"{field.name}_update_mask")]
        if not named and not _WORDS_FOR_READING.isdisjoint(mask.name.split("_")):
            named = [field for field in messages if any(call.response == field.type_name for call in calls)]
        elif not named:
            named = [field for field in messages if _is_subject(field, calls)]
            named = named or [field for field in messages if not field.repeated] or messages
        if any(field.number == old.number for field in named):
            return mask
    return None


def _is_subject(field: Field, calls: list[Method]) -> bool:
    """Beside the message that it updates, a request may hold others, such as options for the call."""
    name = simple_name(field.type_name)
    is_named = field.owner.endswith((f"{name}Request", f"{name}sRequest"))
    return is_named or any(call.response == field.type_name or call.name.endswith(name) for call in calls)
