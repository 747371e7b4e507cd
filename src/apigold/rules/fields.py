"""Rules for a field that is in both versions: its number and its names."""

from collections.abc import Iterator

from apigold.ledger import Retired
from apigold.rules.change import SOURCE, WIRE_BOTH, Change, Probe, Rule, data_breaks
from apigold.rules.context import Context
from apigold.rules.field_matching import FieldMatch
from apigold.rules.field_shape import shape_changes
from apigold.schema.model import Field
from apigold.schema.proto_text import declaration, stored_type
from apigold.store.textproto import quote

FIELD_NUMBER_CHANGED = Rule(
    "field-number-changed",
    "error",
    "A field or extension moves to another number, or two swap theirs",
    "Binary data knows a field only by its number, so its values are lost or land in another field. Reserving the old "
    "number does not help.",
    "Put the number back. Fields may be declared in any order.",
    before="message Order { int64 total = 1; int64 tax = 2; }",
    after="message Order { int64 tax = 1; int64 total = 2; }",
)
FIELD_RENAMED = Rule(
    "field-renamed",
    "error",
    "A number keeps its type under a new name",
    "JSON carries the name, unless `json_name` keeps each side's member readable by the other. A reused number of "
    "the same type looks just like a rename, so this never drops below a warning.",
    "Keep the name, or keep JSON working with `json_name`. If the meaning is new, reserve the number and "
    "take a free one.",
    before="message Order { int64 total = 1; }",
    after="message Order { int64 amount = 1; }",
)
FIELD_JSON_NAME_CHANGED = Rule(
    "field-json-name-changed",
    "error",
    "A field is written to JSON under another name",
    "A reader takes a field's JSON name and its own name, and ignores or rejects any other.",
    "Keep the old `json_name`.",
    before="message Order { int64 total = 1; }",
    after='message Order { int64 total = 1 [json_name = "sum"]; }',
)
FIELD_EXTENSION_CHANGED = Rule(
    "field-extension-changed",
    "error",
    "A field becomes an extension, or an extension a field",
    "The bytes are the same, but JSON writes an extension as `[full.name]`, and generated code reaches it another way.",
    "Keep the declaration where it was.",
    before='syntax = "proto2";\nmessage Order { extensions 100; }\nextend Order { optional bool gift = 100; }',
    after='syntax = "proto2";\nmessage Order { optional bool gift = 100; }',
)


def retirement(field: Field, owner: str) -> tuple[str, Retired]:
    return owner, Retired(field.number, field.full_name if field.is_extension else field.name, stored_type(field))


def kept_field_changes(match: FieldMatch, context: Context) -> Iterator[Change]:
    moves = {(old.number, new.number): (old, new) for old, new in match.pairs if old.number != new.number}
    for old, new in match.pairs:
        partner = moves.get((new.number, old.number))
        if old.number != new.number and not (partner and new.number > old.number):
            yield _moved(match, [(old, new), *([partner] if partner else [])])
        yield from _naming(match, old, new, context)
        yield from shape_changes(match.hop(old, new), match.numbering, context)


def _moved(match: FieldMatch, pairs: list[tuple[Field, Field]]) -> Change:
    old, new = pairs[0]
    message = f"{new.full_name} moved from number {old.number} to {new.number}"
    return Change(
        FIELD_NUMBER_CHANGED,
        new.full_name,
        new.file.name,
        message + "".join(f", swapping with {partner.name}" for _, partner in pairs[1:]),
        WIRE_BOTH,
        match.numbering.steps([old.number, new.number]),
        "restore " + " and ".join(f"`{declaration(was)}`" for was, _ in pairs),
        (Probe((match.hop(old, new),)),),
        tuple(retirement(was, match.numbering.name) for was, _ in pairs),
    )


def _naming(match: FieldMatch, old: Field, new: Field, context: Context) -> Iterator[Change]:
    name, numbering = new.full_name, match.numbering
    breaks = data_breaks("json", old.json_name not in new.json_keys, new.json_name not in old.json_keys)
    if old.is_extension != new.is_extension:
        rule, breaks = FIELD_EXTENSION_CHANGED, breaks | SOURCE
        was, now = ("an extension", "a field") if old.is_extension else ("a field", "an extension")
        message, fix = f"{name} was {was} of {numbering.name}, and is now {now}", f"keep `{declaration(old)}` {was}"
    elif old.is_extension and context.new_name(old.full_name) == name:
        return
    elif old.name != new.name or old.is_extension:
        rule, breaks = FIELD_RENAMED, breaks | SOURCE
        was = old.full_name if old.is_extension else old.name
        message, fix = f'{name} (number {new.number}) was named "{was}"', f"keep the name {was}"
        if not old.is_extension:
            fix += f", or keep JSON readable with `[json_name = {quote(old.json_name)}]`" * (len(breaks) > 1)
            reserving = numbering.reserving(old.number, old.name)
            fix += f"; if {new.name} is a new field, add `{reserving}` and give it {numbering.free_number(new)}"
    elif breaks:
        rule, fix = FIELD_JSON_NAME_CHANGED, f"keep `[json_name = {quote(old.json_name)}]`"
        message = f"{name} was {quote(old.json_name)} in JSON, and is now {quote(new.json_name)}"
    else:
        return
    steps = numbering.steps([old.number, new.number], [old.name] * (not old.is_extension))
    yield Change(rule, name, new.file.name, message, breaks, steps, fix, (Probe((match.hop(old, new),)),))
