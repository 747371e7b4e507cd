"""Says what follows for a whole struct from the fields that nanopb puts in it."""

from collections.abc import Iterator
from functools import partial

from apigold.base.collecting import breadth_first
from apigold.contracts.nanopb.fields import GeneratedField, why_message_is_dropped
from apigold.contracts.nanopb.options import Options
from apigold.schema.model import Message

_FIXED_STORAGE = ("FT_STATIC", "FT_INLINE")


def generated_fields(message: Message, options: Options) -> list[GeneratedField]:
    """Return the fields that the message's struct has. A message without a struct has none."""
    if why_message_is_dropped(message, options):
        return []
    generated = (GeneratedField(message, field, options) for field in message.fields)
    return [field for field in generated if not field.dropped_by]


def holds_itself(message: Message, options: Options) -> bool:
    """Return whether the struct would have to contain itself, which nanopb avoids by turning fields into callbacks."""
    return message.full_name in _all_held(generated_fields(message, options), options)


def have_largest_size(fields: list[GeneratedField], options: Options) -> bool:
    """Return whether these fields have a largest encoded size. If all of a message's do, it gets a `_size` macro."""
    held = filter(None, map(options.schema.message, _all_held(fields, options)))
    inner = (field for message in held for field in _with_entries(generated_fields(message, options)))
    return all(field.storage in _FIXED_STORAGE for group in (_with_entries(fields), inner) for field in group)


def _with_entries(fields: list[GeneratedField]) -> Iterator[GeneratedField]:
    """Yield the fields, and the key and value of each map that the struct holds."""
    for field in fields:
        yield field
        if (entry := field.encoded.entry) and field.storage in _FIXED_STORAGE:
            yield from generated_fields(entry, field.options)


def _all_held(fields: list[GeneratedField], options: Options) -> Iterator[str]:
    """Yield the full names of the messages whose structs lie inside these fields, at any depth."""
    return breadth_first(_held(fields), partial(_held_by, options=options))


def _held_by(full_name: str, options: Options) -> Iterator[str]:
    message = options.schema.message(full_name)
    return _held(generated_fields(message, options) if message else [])


def _held(fields: list[GeneratedField]) -> Iterator[str]:
    fixed = (field.encoded for field in _with_entries(fields) if field.storage in _FIXED_STORAGE)
    return (field.type_name for field in fixed if field.kind == "message" and not field.entry)
