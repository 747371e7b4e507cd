"""Rules for fields that come and go, and for the numbers that they leave and take."""

from collections.abc import Iterator
from dataclasses import replace

from apigold import ledger
from apigold.full_names import default_json_name
from apigold.rules.change import (
    BACKWARD,
    FORWARD,
    JSON,
    SAFE,
    SOURCE,
    WIRE,
    WIRE_BOTH,
    Change,
    Hop,
    Probe,
    Rule,
    data_breaks,
)
from apigold.rules.field_matching import FieldMatch
from apigold.rules.fields import retirement
from apigold.rules.reserved import use_of_reserved
from apigold.schema.model import SCALARS, Field
from apigold.schema.proto_text import declaration, stored_type, type_text

FIELD_NUMBER_REUSED = Rule(
    "field-number-reused",
    "error",
    "A field takes a number that another field had",
    "Stored data and deployed code still mean the old field by it. The ledger remembers every number that left, so "
    "this is caught however much later it happens. Restoring the very same field is no break.",
    "Reserve the number, and give the new field a free one.",
    before="message Order { int64 discount_cents = 4; }",
    after="message Order { bool coupon = 4; }",
)
FIELD_REMOVED = Rule(
    "field-removed",
    "error",
    "A field or extension is removed, and its number or name is left free, or it was required",
    "Nothing stops a later field from taking the number (wire) or the name (JSON). Old readers reject every message "
    "that lacks a required field, whatever is reserved.",
    "Reserve the number and the name; `apigold --fix` does that. Keep a required field.",
    before="message Order { int64 total = 1; string note = 2; }",
    after="message Order { int64 total = 1; }",
)
FIELD_RETIRED = Rule(
    "field-retired",
    "warning",
    "A field is removed, with its number and name reserved",
    "This is the safe way to remove a field. Code that uses it no longer compiles.",
    "Make sure that no code uses the field.",
    before="message Order { int64 total = 1; string note = 2; }",
    after='message Order { int64 total = 1; reserved 2; reserved "note"; }',
)
REQUIRED_FIELD_ADDED = Rule(
    "required-field-added",
    "error",
    "A required field is added to an existing message",
    "No stored message has it, so new readers reject them all.",
    "Make it optional, and check for it in code.",
    before='syntax = "proto2";\nmessage Order {}',
    after='syntax = "proto2";\nmessage Order { required string id = 1; }',
)
FIELD_JSON_NAME_REUSED = Rule(
    "field-json-name-reused",
    "error",
    "A new field takes the JSON member of another",
    "Different field names can share a JSON name, as `gift_note` and `giftNote` do.",
    "Give the new field another name or `json_name`.",
    before="message Order { string gift_note = 1; }",
    after='message Order { reserved 1; reserved "gift_note"; bool wrap = 2 [json_name = "giftNote"]; }',
)
FIELD_ADDED = Rule(
    "field-added",
    "info",
    "A field or extension is added",
    "Old binary readers skip it. A strict JSON parser rejects members that it does not know; that is no finding.",
    "",
    before="message Order {}",
    after="message Order { string note = 1; }",
)


def turnover_changes(match: FieldMatch) -> Iterator[Change]:
    old_fields, new_fields = match.numbering.old.fields, match.numbering.new.fields
    for field in match.removed:
        heir = new_fields.get(field.number)
        yield _reused(match, field, heir) if heir else _removed(match, field)
    gone = {field.number for field in match.removed}
    for field in match.added:
        if field.number not in old_fields:
            yield from _added(match, field)
        elif field.number not in gone:
            yield _reused(match, old_fields[field.number], field)._replace(retires=())
    for old, new in match.pairs:
        if claim := _claim(match, new, is_new=old.number != new.number and new.number not in old_fields):
            yield claim


def _described(field: Field) -> str:
    return f'"{field.name}" ({"repeated " * (field.repeated and not field.entry)}{type_text(field, field.full_name)})'


def _reused(match: FieldMatch, old: Field, new: Field) -> Change:
    numbering = match.numbering
    stays = old.name in numbering.new.names or old.is_extension
    kept = declaration(old) if stays else numbering.reserving(old.number, old.name)
    return Change(
        FIELD_NUMBER_REUSED,
        new.full_name,
        new.file.name,
        f"{new.full_name} takes number {new.number}, which was {_described(old)}",
        BACKWARD | FORWARD | SOURCE,
        numbering.steps([new.number], [old.name] * (not stays)),
        f"keep `{kept}` and give {new.name} {numbering.free_number(new)}",
        (Probe((match.hop(old, new),), unrelated=True),),
        (retirement(old, numbering.name),),
    )


def _removed(match: FieldMatch, field: Field) -> Change:
    numbering = match.numbering
    symbol = field.full_name if field.is_extension else f"{numbering.name}.{field.name}"
    names = [field.name] * (not field.is_extension)
    missing = numbering.missing_reservation(field.number, names)
    rule, breaks, fix = FIELD_REMOVED, SOURCE, None
    message = f"{symbol} ({type_text(field, field.full_name)}, number {field.number}) was removed"
    if missing:
        breaks |= (WIRE if missing.numbers else SAFE) | (JSON if missing.names else SAFE)
        left = ["number"] * len(missing.numbers) + ["name"] * len(missing.names)
        message += f" without reserving its {' and '.join(left)}"
        fix = f"add `{numbering.spelled(missing)}` to {numbering.name}"
    if field.is_extension and missing:  # A number inside an extension range cannot be reserved.
        fix, missing = f"keep `{declaration(field)}` and mark it `[deprecated = true]`", None
    elif field.required:
        breaks, message = breaks | FORWARD, f"{message}, but old readers require it"
        fix, missing = f"keep `{declaration(field)}`", None
    elif not missing:
        rule, message = FIELD_RETIRED, f"{message}, and is reserved"
    return Change(
        rule,
        symbol,
        field.file.name if field.is_extension else numbering.file,
        message,
        breaks,
        numbering.steps([field.number], names),
        fix,
        (Probe((match.hop(field, None),)),),
        (retirement(field, numbering.name),),
        missing,
    )


def _added(match: FieldMatch, field: Field) -> Iterator[Change]:
    name, steps = field.full_name, match.numbering.steps([field.number])
    found = [claim] if (claim := _claim(match, field, is_new=True)) else []
    if field.required:
        message, probes = f"{name} is new and required, so no old message is valid", (Probe((match.hop(None, field),)),)
        found.append(
            Change(REQUIRED_FIELD_ADDED, name, field.file.name, message, BACKWARD, steps, "make it optional", probes)
        )
    former = next(filter(None, map(match.old.by_json_key.get, field.json_keys)), None)
    if former and (
        breaks := data_breaks("json", former.json_name in field.json_keys, field.json_name in former.json_keys)
    ):
        message = f"{name} takes the JSON member of {_described(former)}"
        fix = f"give {field.name} another name or json_name"
        probes = (Probe((match.hop(former, field),), unrelated=True),)
        found.append(Change(FIELD_JSON_NAME_REUSED, name, field.file.name, message, breaks, steps, fix, probes))
    verb = "restored" if field.number in match.numbering.retired else "added"
    yield from found or [
        Change(FIELD_ADDED, name, field.file.name, f"{name} was {verb}: {declaration(field)}", SAFE, steps)
    ]


def _claim(match: FieldMatch, field: Field, is_new: bool) -> Change | None:
    """Whether the field has a number or name that is not its to have. Merging two branches can leave an old one so."""
    numbering, number = match.numbering, field.number
    name = None if field.is_extension else field.name
    retired = numbering.retired.get(number)
    if retired and not numbering.new.reserves(number) and name not in match.new.reserved_names:
        today = retirement(field, numbering.name)[1]
        if retired.fact == today.fact or (retired.name == today.name and not is_new):
            return None
        if not numbering.is_recorded(number, is_new):
            return _reused_later(match, retired, field)
    change = use_of_reserved(numbering, field.full_name, number, name)
    return change and change._replace(file=field.file.name)


def _reused_later(match: FieldMatch, retired: ledger.Retired, field: Field) -> Change:
    numbering, name = match.numbering, field.full_name
    kept = numbering.reserving(
        field.number, None if "." in retired.name or retired.name == field.name else retired.name
    )
    same_member = default_json_name(retired.name) in field.json_keys
    return Change(
        FIELD_NUMBER_REUSED,
        name,
        field.file.name,
        f'{name} takes number {field.number}, which was "{retired.name}" ({retired.type}) until it was retired',
        WIRE_BOTH | (data_breaks("json", True, True) if same_member and retired.type != stored_type(field) else SAFE),
        numbering.occupation(field.number),
        f"keep `{kept}` and give {field.name} {numbering.free_number(field)}",
        _probes_from_ledger(match, retired, field),
    )


def _probes_from_ledger(match: FieldMatch, retired: ledger.Retired, field: Field) -> tuple[Probe, ...]:
    """The ledger has all of a scalar field; of any other it has only the type's name."""
    *labels, kind = retired.type.split(" ")
    if "." in retired.name or kind not in SCALARS or labels not in ([], ["repeated"]):
        return ()
    former = field._replace(
        name=retired.name,
        json_name=default_json_name(retired.name),
        is_extension=False,
        kind=kind,
        type_name="",
        entry=None,
        repeated=bool(labels),
        required=False,
        has_presence=not labels,
        packed=False,
        delimited=False,
        default=None,
        oneof=None,
    )
    others = tuple(
        other for other in match.new.required_fields if field.number != other.number and other.name != former.name
    )
    return (Probe((Hop(replace(match.new, fields=(former, *others)), match.new, former, field),), unrelated=True),)
