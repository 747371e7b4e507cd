"""Rules for what a field holds: its type, its label, its default and its UTF-8 check."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from apigold.full_names import simple_name
from apigold.rules.change import (
    BACKWARD,
    FORWARD,
    JSON_BOTH,
    SAFE,
    SOURCE,
    WIRE,
    WIRE_BOTH,
    Breaks,
    Change,
    Hop,
    Probe,
    Rule,
    data_breaks,
)
from apigold.rules.context import Context
from apigold.rules.numbering import Numbering
from apigold.rules.value_types import same_type, type_verdict
from apigold.schema.index import Schema
from apigold.schema.model import Field
from apigold.schema.proto_text import declaration, default_text, type_text
from apigold.store.textproto import unescape

FIELD_TYPE_CHANGED = Rule(
    "field-type-changed",
    "error",
    "A field, a map's key or value, or an extension has another type",
    "Data survives in one direction only if both types share an encoding and the reader's holds every value of the "
    "writer's. A message or enum replaced by one with another name is compared with it by these same rules, at any "
    "depth; one that cannot be resolved counts as breaking.",
    "Keep the field as it was, and add one of the new type under a new number.",
    before="message Order { int64 total = 1; }",
    after="message Order { int32 total = 1; }",
)
FIELD_LABEL_CHANGED = Rule(
    "field-label-changed",
    "error",
    "A field becomes, or stops being, repeated, required or optional",
    "A singular reader keeps one element of a list, and none of a packed one. A reader that requires a field rejects "
    "messages without it. Gaining or losing explicit presence changes only generated code. Features count as labels.",
    "Keep the field as it was, and add one with the new label under a new number.",
    before="message Order { repeated string notes = 1; }",
    after="message Order { string notes = 1; }",
)
FIELD_DEFAULT_CHANGED = Rule(
    "field-default-changed",
    "error",
    "A field's effective default is another value",
    "Defaults are not written, so every message that lacks the field changes its meaning.",
    "Keep the old default, and apply the new one in code.",
    before='syntax = "proto2";\nmessage Order { optional int32 quantity = 1 [default = 1]; }',
    after='syntax = "proto2";\nmessage Order { optional int32 quantity = 1; }',
)
FIELD_UTF8_CHANGED = Rule(
    "field-utf8-validation-changed",
    "error",
    "A string field starts or stops verifying UTF-8",
    "A reader that verifies fails the whole message on one invalid string. proto3 verifies, and proto2 does not.",
    "Keep the old behaviour; in editions, `features.utf8_validation` sets it.",
    before='syntax = "proto2";\nmessage Order { optional string note = 1; }',
    after="message Order { optional string note = 1; }",
)


def shape_changes(hop: Hop, numbering: Numbering, context: Context) -> Iterator[Change]:
    old, new = hop.old, hop.new
    assert old and new
    name = new.full_name

    def change(rule: Rule, message: str, breaks: Breaks, fix: str) -> Change:
        steps = numbering.steps([old.number, new.number])
        return Change(rule, name, new.file.name, message, breaks, steps, fix, (Probe((hop,)),))

    def add_instead() -> str:
        return f"keep `{declaration(old)}` and add the new field under another name and {numbering.free_number(new)}"

    type_breaks = SAFE
    if not same_type(old, new, context):
        verdict = type_verdict(hop, context)
        type_breaks = verdict.breaks
        scope = "" if simple_name(old.value.type_name) == simple_name(new.value.type_name) else name
        was, now = (f"{'group ' * field.delimited}{type_text(field, scope)}" for field in (old, new))
        if was == now:
            was, now = f"{old.value.kind} {was}", f"{new.value.kind} {now}"
        message = f"{name} was {was}, and is now {now}" + (f": {verdict.reason}" if verdict.reason else "")
        yield change(FIELD_TYPE_CHANGED, message, type_breaks | SOURCE, add_instead()).including(verdict)
    if breaks := _label_breaks(old, new):
        message = f"{name} was {_label(old)}, and is now {_label(new)}"
        fix = add_instead() if old.repeated != new.repeated else _keep_label(old, new)
        yield change(FIELD_LABEL_CHANGED, message, breaks, fix)
    if not type_breaks >= WIRE_BOTH and (defaults := _changed_defaults(old, new, context)):
        message = f"{name} defaulted to {defaults[0].text}, and now defaults to {defaults[1].text}"
        breaks = WIRE if old.required and new.required else WIRE_BOTH | JSON_BOTH
        fix = f"keep the old default: `[default = {defaults[0].text}]`" + (
            " (needs editions)" if new.file.syntax == "proto3" else ""
        )
        yield change(FIELD_DEFAULT_CHANGED, message, breaks, fix if old.kind == new.kind else add_instead())
    parts = zip(old.entry.fields, new.entry.fields, strict=True) if old.entry and new.entry else [(old, new)]
    checks = {b.verifies_utf8 for a, b in parts if a.kind == b.kind == "string" and a.verifies_utf8 != b.verifies_utf8}
    if checks:
        verifies = True in checks
        message = f"{name} {'now rejects' if verifies else 'no longer rejects'} text that is not UTF-8"
        setting = f"[features.utf8_validation = {'NONE' if verifies else 'VERIFY'}]"
        fix = f"keep the old behaviour with `{setting}`" + " (needs editions)" * new.file.syntax.startswith("proto")
        yield change(FIELD_UTF8_CHANGED, message, data_breaks("wire", verifies, False in checks), fix)


def _label(field: Field) -> str:
    if field.repeated or field.required:
        return "repeated" if field.repeated else "required"
    return "optional" if field.has_presence else "singular with implicit presence"


def _label_breaks(old: Field, new: Field) -> Breaks:
    breaks = SAFE
    if old.repeated != new.repeated:
        breaks |= data_breaks("wire", old.repeated, new.repeated) | JSON_BOTH | SOURCE
    if old.required != new.required:
        breaks |= BACKWARD if new.required else FORWARD
    # Presence that comes with a oneof, a message type or being an extension is part of that change.
    has_other_cause = any(field.kind == "message" or field.oneof or field.is_extension for field in (old, new))
    return breaks | SOURCE if old.has_presence != new.has_presence and not has_other_cause else breaks


def _keep_label(old: Field, new: Field) -> str:
    if old.file.syntax == new.file.syntax and old.node != new.node:
        return f"restore `{declaration(old)}`"
    if new.file.syntax.startswith("EDITION"):
        presence = "LEGACY_REQUIRED" if old.required else "EXPLICIT" if old.has_presence else "IMPLICIT"
        return f"add `[features.field_presence = {presence}]`"
    if old.has_presence and not old.required:
        return f"write `optional {type_text(new, new.full_name)} {new.name} = {new.number};`"
    return f"{new.file.syntax} cannot express the old label; keep the old syntax, or use editions"


class _Default(NamedTuple):
    value: object
    text: str


def _changed_defaults(old: Field, new: Field, context: Context) -> tuple[_Default, _Default] | None:
    same_enum = old.kind == new.kind == "enum" and context.new_name(old.type_name) == new.type_name
    if same_enum and old.default is None and new.default is None:
        return None  # Reported once, on the enum.
    was, now = _default(old, context.old), _default(new, context.new)
    if not was or not now or was.value == now.value or (same_enum and was.text == now.text):
        return None
    return was, now


def _default(field: Field, schema: Schema) -> _Default | None:
    if field.repeated or field.kind == "message":
        return None
    if field.kind == "enum":
        enum = schema.enum(field.type_name)
        value = enum and (enum.by_name.get(field.default) if field.default else enum.values[0])
        return (
            _Default(value.number, value.name) if value else _Default(field.default, field.default or "its first value")
        )
    if field.kind in ("string", "bytes"):
        text = field.default or ""
        return _Default(unescape(text) if field.kind == "bytes" else text, default_text(field))
    text = field.default or ("false" if field.kind == "bool" else "0")
    return _Default(_number(text), text)


def _number(text: str) -> object:
    if text in ("false", "true"):
        return text == "true"
    try:
        return int(text) if text.lstrip("-").isdigit() else "nan" if math.isnan(float(text)) else float(text)
    except ValueError:
        return text
