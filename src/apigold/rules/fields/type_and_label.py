"""Rules for a field whose type, label, default value or UTF-8 validation changed."""

import math
from collections.abc import Iterator

from apigold.base.breaks import BACKWARD, FORWARD, JSON_BOTH, SAFE, SOURCE, WIRE, WIRE_BOTH, Breaks, data_breaks
from apigold.base.full_names import simple_name
from apigold.base.record import Record
from apigold.base.text_tree import unescape
from apigold.compare.change import Change
from apigold.compare.messages import FieldPair
from apigold.compare.repairs import MakeOptional
from apigold.rules import advice, repairs
from apigold.rules.languages.in_use import java_verifies
from apigold.rules.replacement import type_change
from apigold.rules.rule import DECLARATION, DamageKind, Rule
from apigold.schema.index import Schema
from apigold.schema.model import WRAPPERS, Field
from apigold.schema.proto_text import declaration, default_text, type_text

FIELD_TYPE_CHANGED = Rule(
    id="field-type-changed",
    severity="error",
    summary="A field, a map's key or value, or an extension has another type",
    explanation="Data survives in one direction only if both types share an encoding and the reader's holds every "
    "value of the writer's. A message or enum replaced by one with another name is compared with it by these same "
    "rules, at any depth; one that cannot be resolved counts as breaking.",
    remedy="Keep the field as it was, and add one of the new type under a new number.",
    before="message Order { int64 total = 1; }",
    after="message Order { int32 total = 1; }",
    explains=DECLARATION,
    generated_code="modelled",
    changes_validation=True,
)


@FIELD_TYPE_CHANGED.checks(FieldPair)
def type_changed(pair: FieldPair) -> Iterator[Change]:
    """Report a changed type. `compare/compatibility.py` decides which types can read each other's data."""
    if not pair.has_same_type:
        was, now = _type_texts(pair)
        found, fix = pair.compatibility, _add_instead(pair)
        text = f"was {was}, and is now {now}{_effects_of_new_width(pair.old, pair.new, found.breaks)}"
        yield type_change(pair, text, found, fix, pair.links_of_new_type(), repairs.adding_beside(pair))


def _effects_of_new_width(old: Field, new: Field, breaks: Breaks) -> str:
    """Return a clause on what happens to binary data and to JSON if a number gains or loses 64 bits, or else ""."""
    was, now = _seven_in_json(old), _seven_in_json(new)
    if not was or not now or was == now:
        return ""
    on_the_wire = "garbles binary data" if breaks >= WIRE_BOTH else "can truncate large values"
    return f", which {on_the_wire} and changes the JSON of every value ({was} becomes {now})"


def _seven_in_json(field: Field) -> str | None:
    """Return how JSON writes the number 7 in this field, or None if the field holds no numbers."""
    kind = WRAPPERS.get(field.value.type_name, field.value.kind)
    if kind.endswith("64"):
        return '"7"'
    return "7" if kind.endswith("32") or kind in ("float", "double") else None


def _type_texts(pair: FieldPair) -> tuple[str, str]:
    """Return the old and the new type as text, qualified only as far as is needed to tell them apart."""
    old, new = pair.old, pair.new
    scope = "" if simple_name(old.value.type_name) == simple_name(new.value.type_name) else pair.symbol
    was, now = (f"group {type_text(f, scope)}" if f.delimited else type_text(f, scope) for f in (old, new))
    if was == now:
        return f"{old.value.kind} {was}", f"{new.value.kind} {now}"
    return was, now


def _add_instead(pair: FieldPair) -> str:
    number = pair.numbering.free_number(pair.new)
    new = "an optional field" if pair.new.required else "the new field"
    restored = f"restore `{declaration(pair.old)}`{advice.unreserving(pair.numbering, pair.old.number, pair.old.name)}"
    return f"{restored} and add {new} under another name and {number}"


FIELD_LABEL_CHANGED = Rule(
    id="field-label-changed",
    severity="error",
    summary="A field becomes, or stops being, repeated, required or optional",
    explanation="A singular reader keeps one element of a list, and none of a packed one. A reader that requires a "
    "field rejects messages without it. Gaining or losing explicit presence changes only generated code. Features "
    "count as labels.",
    remedy="Keep the field as it was, and add one with the new label under a new number.",
    before="message Order { repeated string notes = 1; }",
    after="message Order { string notes = 1; }",
    explains=DECLARATION,
    damage=(DamageKind.COUNT, DamageKind.REQUIRED),
    generated_code="modelled",
)


@FIELD_LABEL_CHANGED.checks(FieldPair)
def label_changed(pair: FieldPair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    if breaks := _label_breaks(old, new):
        # A new field cannot be required either, so a field that became required can only go back.
        is_edited = old.file.syntax == new.file.syntax and old.node != new.node
        if old.repeated != new.repeated or (is_edited and not new.required):
            fix, repair = _add_instead(pair), repairs.adding_beside(pair)
        else:
            actions = [MakeOptional(new.name)] if is_edited and not new.is_extension else None
            fix, repair = _keep_label(old, new), repairs.repair(pair.numbering, actions)
        text = f"was {_label(old)}, and is now {_label(new)}"
        yield pair.change(text, breaks, fix, repair=repair, links=pair.links_of_new_label())


def _label(field: Field) -> str:
    if field.repeated:
        return "repeated"
    if field.required:
        return "required"
    if not field.has_presence:
        return "singular with implicit presence"
    # In proto3 and editions, a message field or a member of a oneof has presence without being declared `optional`.
    has_presence_anyway = field.oneof or (field.kind == "message" and field.file.syntax != "proto2")
    return "singular" if has_presence_anyway and "proto3_optional" not in field.node else "optional"


def _label_breaks(old: Field, new: Field) -> Breaks:
    breaks = SAFE
    if old.repeated != new.repeated:
        breaks |= data_breaks("wire", backward=old.repeated, forward=new.repeated) | JSON_BOTH | SOURCE
    if old.required != new.required:
        breaks |= BACKWARD if new.required else FORWARD
    # Presence that follows from a oneof, a message type or an extension is left to the rules for those.
    is_implied = any(field.kind == "message" or field.oneof or field.is_extension for field in (old, new))
    if old.has_presence != new.has_presence and not is_implied:
        breaks |= SOURCE
    return breaks


def _keep_label(old: Field, new: Field) -> str:
    if old.file.syntax == new.file.syntax and old.node != new.node:
        return f"restore `{declaration(old)}`"
    if new.file.uses_editions:
        presence = "LEGACY_REQUIRED" if old.required else "EXPLICIT" if old.has_presence else "IMPLICIT"
        return f"add `[features.field_presence = {presence}]`"
    if old.has_presence and not old.required:
        return f"write `optional {type_text(new, new.full_name)} {new.name} = {new.number};`"
    return f"{new.file.syntax} cannot express the old label; keep the old syntax, or use editions"


FIELD_DEFAULT_CHANGED = Rule(
    id="field-default-changed",
    severity="error",
    summary="A field's effective default is another value",
    explanation="Defaults are not written, so every message that lacks the field changes its meaning.",
    remedy="Keep the old default, and apply the new one in code.",
    before='syntax = "proto2";\nmessage Order { optional int32 quantity = 1 [default = 1]; }',
    after='syntax = "proto2";\nmessage Order { optional int32 quantity = 1; }',
    explains=DECLARATION,
    damage=(DamageKind.DEFAULT,),
)


@FIELD_DEFAULT_CHANGED.checks(FieldPair)
def default_changed(pair: FieldPair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    if old.default is None and new.default is None and pair.has_same_type:
        return  # If the enum's first value changed, `enum-default-changed` reports that once for all fields.
    if pair.compatibility.breaks >= WIRE_BOTH:
        return  # The default does not matter if the new type cannot read the data at all.
    was, now = _default(old, pair.schemas.old), _default(new, pair.schemas.new)
    if was is None or now is None or was.value == now.value:
        return
    if old.kind == "enum" and pair.has_same_type and was.text == now.text:
        return  # The default value was only renumbered, which is reported on the enum.
    if old.kind != new.kind:
        fix = _add_instead(pair)
    elif old.default is None and pair.has_same_type:
        fix = "remove its `default`"
    else:
        fix = f"give it the old default: `[default = {was.text}]`"
        if new.file.syntax == "proto3":
            fix += " (needs editions)"
    breaks = WIRE if old.required and new.required else WIRE_BOTH | JSON_BOTH
    yield pair.change(f"defaulted to {was.text}, and now defaults to {now.text}", breaks, fix)


class _Default(Record):
    value: object
    text: str


def _default(field: Field, schema: Schema) -> _Default | None:
    if field.repeated or field.kind == "message":
        return None
    if field.kind == "enum":
        enum = schema.enum(field.type_name)
        value = enum and (enum.by_name.get(field.default) if field.default else enum.values[0])
        if value:
            return _Default(value.number, value.name)
        return _Default(field.default, field.default or "its first value")
    if field.kind in ("string", "bytes"):
        text = field.default or ""
        return _Default(unescape(text) if field.kind == "bytes" else text, default_text(field))
    text = field.default or ("false" if field.kind == "bool" else "0")
    return _Default(_number(text), text)


def _number(text: str) -> object:
    if text in ("false", "true"):
        return text == "true"
    if text.lstrip("-").isdigit():
        return int(text)
    try:
        value = float(text)
    except ValueError:
        return text
    return "nan" if math.isnan(value) else value  # NaN is returned as text, since a float NaN does not equal itself.


FIELD_UTF8_CHANGED = Rule(
    id="field-utf8-validation-changed",
    severity="error",
    summary="A string field starts or stops verifying UTF-8",
    explanation="A reader that verifies fails the whole message on one invalid string. proto3 verifies, and proto2 "
    "does not.",
    remedy="Keep the old behaviour; in editions, `features.utf8_validation` sets it.",
    before='syntax = "proto2";\nmessage Order { optional string note = 1; }',
    after="message Order { optional string note = 1; }",
    explains=DECLARATION,
)


@FIELD_UTF8_CHANGED.checks(FieldPair)
def utf8_validation_changed(pair: FieldPair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    parts = zip(old.entry.fields, new.entry.fields, strict=True) if old.entry and new.entry else [(old, new)]
    strings = [(was, now) for was, now in parts if was.kind == now.kind == "string"]
    starts = any(now.verifies_utf8 and not was.verifies_utf8 for was, now in strings)
    stops = any(was.verifies_utf8 and not now.verifies_utf8 for was, now in strings)
    if pair.schemas.preferences.languages == ("java",) and (old.entry or java_verifies(old) == java_verifies(new)):
        return  # Java is unaffected: its own UTF-8 check is unchanged, and it always checks a map's strings.
    if starts or stops:
        text = f"{'now rejects' if starts else 'no longer rejects'} text that is not UTF-8"
        fix = f"keep the old behaviour with `[features.utf8_validation = {'NONE' if starts else 'VERIFY'}]`"
        if not new.file.uses_editions:
            fix += " (needs editions)"
        yield pair.change(text, data_breaks("wire", backward=starts, forward=stops), fix)
