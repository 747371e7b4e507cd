"""Rules for fields that were added or removed."""

import re
from collections.abc import Iterator

from apigold.base.breaks import BACKWARD, FORWARD, SOURCE, data_breaks
from apigold.compare.change import Change, NextBreak, Probe
from apigold.compare.edit_links import FactKind, dropping
from apigold.compare.messages import AddedField, RemovedField
from apigold.rules import advice, repairs
from apigold.rules.advice import deprecating_first, left_unreserved, restoring
from apigold.rules.rule import ADDITION, DamageKind, Rule
from apigold.schema.model import Field, is_deprecated
from apigold.schema.proto_text import declaration, name_and_type, type_text

FIELD_REMOVED = Rule(
    id="field-removed",
    severity="error",
    summary="A field or extension is removed, and its number or name is left free, or it was required",
    explanation="Nothing stops a later field from taking the number (wire) or the name (JSON). Old readers reject "
    "every message that lacks a required field, whatever is reserved. Removing the definition of a custom option is "
    "only a source break.",
    remedy="Reserve the number and the name; `apigold --fix` does that. At level `source` the field must have been "
    "deprecated first; see `field-retired`. Keep a required field.",
    before="message Order { int64 total = 1; string note = 2; }",
    after="message Order { int64 total = 1; }",
    loses_name=True,
    removal="unreserved",
)


@FIELD_REMOVED.checks(RemovedField, when=lambda pair: not _is_retired(pair))
def removed(pair: RemovedField) -> Iterator[Change]:
    field = pair.old
    if _defines_option(field):
        yield _option_removed(pair)
        return
    text, breaks, fix, next_break = _was_removed(pair), SOURCE, "", None
    if missing := pair.numbering.missing_reservation(field.number, pair.names):
        text, breaks = f"{text} {left_unreserved(missing)}", breaks | missing.protects
        fix = f"add `{pair.numbering.statements(missing)}` to {pair.message.symbol}"
    if field.is_extension and missing:  # A number inside an extension range cannot be reserved.
        fix = restoring(f"`{declaration(field)}`", field.node)
    elif field.required:
        text, breaks = f"{text}, but old readers require it", breaks | FORWARD
        fix = f"restore `{declaration(field)}`{advice.unreserving(pair.numbering, field.number, field.name)}"
    elif not is_deprecated(field.node):
        restore = deprecating_first(declaration(field), pair.numbering, field.number, field.name)
        next_break = NextBreak(FIELD_RETIRED.id, SOURCE, advice.reserving_later(restore, "it", fix))
    repair = repairs.repair(pair.numbering, repairs.retiring_field(pair.message, field, FIELD_RETIRED))
    yield pair.change(
        text, breaks, fix, retires=(pair.message.retirement(field),), repair=repair, next_break=next_break
    )


def _defines_option(field: Field) -> bool:
    return field.is_extension and re.fullmatch(r"google\.protobuf\.(\w+Options|FeatureSet)", field.owner) is not None


def _option_removed(pair: RemovedField) -> Change:
    """Report the removed definition of a custom option. Only schemas hold its values, so no message is harmed."""
    field, schemas = pair.old, pair.schemas
    file = field.file.name
    links = dropping([field.value.type_name]).sharing((FactKind.OPTIONS_REMOVED, file), "likewise for {}", field.name)
    if schemas.new.file(file) is None:  # The types that went with the file belong to the same edit.
        links = links.sharing((FactKind.FILE_GONE, file))
        if not schemas.has_package(field.file.package):
            links = links.sharing((FactKind.PACKAGE_GONE, field.file.package))
    text = f"(a custom option, number {field.number}) was removed"
    fix = restoring(f"`{declaration(field)}`", field.node)
    return pair.change(text, SOURCE, fix, retires=(pair.message.retirement(field),), links=links)


FIELD_RETIRED = Rule(
    id="field-retired",
    severity="error",
    summary="A field is removed, with its number and name reserved",
    explanation="Code that uses the field no longer compiles, and old clients silently get nothing. It is a warning if "
    "the old version had the field deprecated, and at the levels `wire` and `json`.",
    remedy="Mark the field `[deprecated = true]`, and remove it in a later change, once its users have moved on.",
    before="message Order { int64 total = 1; string note = 2; }",
    after='message Order { int64 total = 1; reserved 2; reserved "note"; }',
    warns_below_source=True,
    loses_name=True,
    removal="reserved",
)


@FIELD_RETIRED.checks(RemovedField, when=lambda pair: _is_retired(pair))
def retired(pair: RemovedField) -> Iterator[Change]:
    field = pair.old
    text, retires = f"{_was_removed(pair)}, and is reserved", (pair.message.retirement(field),)
    if is_deprecated(field.node):
        yield pair.change(text, SOURCE, retires=retires, severity="warning")
    else:
        fix = deprecating_first(declaration(field), pair.numbering, field.number, field.name)
        repair = repairs.repair(pair.numbering, repairs.restoring_field(pair.message, field))
        yield pair.change(
            f"{text}, but the old version has not deprecated it", SOURCE, fix, retires=retires, repair=repair
        )


def _is_retired(pair: RemovedField) -> bool:
    return not pair.old.required and not pair.numbering.missing_reservation(pair.old.number, pair.names)


def _was_removed(pair: RemovedField) -> str:
    return f"({type_text(pair.old, pair.old.full_name)}, number {pair.old.number}) was removed"


REQUIRED_FIELD_ADDED = Rule(
    id="required-field-added",
    severity="error",
    summary="A required field is added to an existing message",
    explanation="No stored message has it, so new readers reject them all.",
    remedy="Make it optional, and check for it in code.",
    before='syntax = "proto2";\nmessage Order {}',
    after='syntax = "proto2";\nmessage Order { required string id = 1; }',
    explains=(ADDITION,),
    damage=(DamageKind.REQUIRED,),
)


@REQUIRED_FIELD_ADDED.checks(AddedField)
def required_added(pair: AddedField) -> Iterator[Change]:
    if pair.new.required and pair.has_unused_number:
        yield pair.change("is new and required, so no old message is valid", BACKWARD, "make it optional")


FIELD_JSON_NAME_REUSED = Rule(
    id="field-json-name-reused",
    severity="error",
    summary="A new field takes the JSON member of another",
    explanation="Different field names can share a JSON name, as `gift_note` and `giftNote` do. The ledger remembers "
    "former names, so one that returns on another number is caught too, as is the JSON name of a reserved one.",
    remedy="Give the new field another name or `json_name`.",
    before="message Order { string gift_note = 1; }",
    after='message Order { reserved 1; reserved "gift_note"; bool wrap = 2 [json_name = "giftNote"]; }',
    explains=(ADDITION,),
)


@FIELD_JSON_NAME_REUSED.checks(AddedField)
def json_name_reused(pair: AddedField) -> Iterator[Change]:
    field, old_fields = pair.new, pair.message.old.by_json_key
    former = next((old_fields[key] for key in field.json_keys if key in old_fields), None)
    if former is None or not pair.has_unused_number:
        return
    if breaks := data_breaks("json", former.json_name in field.json_keys, field.json_name in former.json_keys):
        text, fix = f"takes the JSON member of {name_and_type(former)}", f"give {field.name} another name or json_name"
        yield pair.change(text, breaks, fix, probes=(Probe((pair.message.versions(former, field),), unrelated=True),))


FIELD_ADDED = Rule(
    id="field-added",
    severity="info",
    summary="A field or extension is added",
    explanation="Old binary readers skip it. A strict JSON parser rejects members that it does not know; that is no "
    "finding.",
    before="message Order {}",
    after="message Order { string note = 1; }",
)


ONEOF_MEMBER_ADDED = Rule(
    id="oneof-member-added",
    severity="info",
    summary="A field is added to an existing oneof",
    explanation="When it is set, old readers see a oneof with no member set, and code that switches over the members "
    "lacks a case for it. The config's severity for `field-added` applies here too, unless this rule has its own.",
    remedy="Deploy the readers before any writer sets the field, or make sure that they handle an unset oneof.",
    before="message Order { oneof payment { string card = 1; } }",
    after="message Order { oneof payment { string card = 1; string voucher = 2; } }",
    special_case_of=FIELD_ADDED.id,
)


@FIELD_ADDED.checks(AddedField, when=lambda pair: not pair.joins_a_oneof)
@ONEOF_MEMBER_ADDED.checks(AddedField, when=lambda pair: pair.joins_a_oneof)
def added(pair: AddedField) -> Iterator[Change]:
    if pair.has_unused_number:
        verb = "restored" if pair.new.number in pair.numbering.retired else "added"
        where = f" in oneof {pair.new.oneof}" if pair.joins_a_oneof else ""
        yield pair.change(f"was {verb}{where}: {declaration(pair.new)}", topic=ADDITION)
