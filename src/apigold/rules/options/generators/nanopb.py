"""Rules for nanopb's limits."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from apigold.base.breaks import data_breaks
from apigold.compare.change import Change
from apigold.compare.declarations import FilePair
from apigold.compare.messages import FieldPair, MessagePair
from apigold.compare.numbering import Members
from apigold.compare.pair import OptionsPair, Pair, trait_step
from apigold.contracts.validation.examples import Writer
from apigold.contracts.validation.reading import FieldRules, no_rules
from apigold.contracts.validation.tightening import field_loss
from apigold.rules.options.generators.inheritance import types_in_both
from apigold.rules.options.generators.nanopb_limits import (
    FILE_KEYS,
    OF_FIELD,
    has_options,
    is_ignored,
    limits_of,
    options_of,
)
from apigold.rules.options.own import OPTION_CONTRACT_BROKEN, broken_contracts
from apigold.rules.rule import Rule
from apigold.schema.index import Schema
from apigold.schema.model import Message

_EXAMPLE = """// file: label.proto
message Label { string title = 1; }
// file: label.options
shop.Label.title max_size:%d"""

NANOPB_LIMIT_LOWERED = Rule(
    id="nanopb-limit-lowered",
    severity="error",
    summary="A nanopb field holds less: by `max_size`, `max_length`, `max_count`, `int_size`, a fixed size or `type`",
    explanation="The decoder refuses the whole message if one value does not fit. Limits count wherever they are "
    "written: on the field, its message or its file, or in the `.options` file.",
    remedy="Keep the limit as it was.",
    before=_EXAMPLE % 32,
    after=_EXAMPLE % 16,
    explains=(OF_FIELD,),
)
NANOPB_LIMIT_RAISED = Rule(
    id="nanopb-limit-raised",
    severity="warning",
    summary="A nanopb field holds more than it did",
    explanation="Stored data still decodes, but a device with the old code refuses a message that uses the new room.",
    remedy="Update the readers before any writer uses the new room.",
    before=_EXAMPLE % 16,
    after=_EXAMPLE % 32,
    explains=(OF_FIELD,),
)


class _Version(NamedTuple):
    message: Message
    rules: FieldRules
    schema: Schema


@NANOPB_LIMIT_LOWERED.checks(Pair)
def limit_lowered(pair: Pair) -> Iterator[Change]:
    for field in _fields_in(pair):
        yield from _overflows(field, "backward")


@NANOPB_LIMIT_RAISED.checks(Pair)
def limit_raised(pair: Pair) -> Iterator[Change]:
    for field in _fields_in(pair):
        if not any(_overflows(field, "backward")):
            yield from _overflows(field, "forward")


@OPTION_CONTRACT_BROKEN.checks(Pair)
def inherited_contract_broken(pair: Pair) -> Iterator[Change]:
    """A contract on `nanopb` holds wherever the option is written, so `own.py` leaves it to this check."""
    for field in _fields_in(pair):
        versions = ((field.message.old, field.old), (field.message.new, field.new))
        old, new = ({"options": [{OF_FIELD: [options_of(message, own)]}]} for message, own in versions)
        yield from broken_contracts(OptionsPair(field, field.message.symbol, str(field.new.number), old, new))


def _fields_in(pair: Pair) -> Iterator[FieldPair]:
    """Those that nanopb's options may reach."""
    if isinstance(pair, MessagePair):
        if not pair.is_imported and (has_options(pair.old) or has_options(pair.new)):
            yield from (field for field in pair.fields if not field.new.is_extension and not field.old.is_extension)
    elif isinstance(pair, FilePair) and any(pair.old.options.get(k) != pair.new.options.get(k) for k in FILE_KEYS):
        for old, new in types_in_both(pair):
            if isinstance(new, Message):
                yield from _fields_in(MessagePair(Members(old), Members(new), (), pair.schemas))


def _overflows(pair: FieldPair, direction: str) -> Iterator[Change]:
    schemas, overruled = pair.schemas, pair.schemas.preferences.options
    was_ignored = is_ignored(pair.message.old, pair.old, overruled)
    if was_ignored or is_ignored(pair.message.new, pair.new, overruled):
        if direction == "backward" and not was_ignored:
            steps = (trait_step(pair.message.symbol, f"{pair.new.number} nanopb", "decoded", "ignored"),)
            said, breaks = "is now FT_IGNORE in nanopb, so its values are dropped", data_breaks("wire", True, False)
            yield pair.change(said, breaks, "keep its nanopb `type` as it was", steps=steps, probes=())
        return
    old = _Version(pair.message.old, limits_of(pair.message.old, pair.old, schemas.old, overruled), schemas.old)
    new = _Version(pair.message.new, limits_of(pair.message.new, pair.new, schemas.new, overruled), schemas.new)
    writer, reader = (old, new) if direction == "backward" else (new, old)
    if old.rules.constraints == new.rules.constraints or not old.rules.domain.is_like(new.rules.domain):
        return
    if (loss := field_loss(writer.rules, reader.rules)) is None:
        return
    witness = None
    if loss.settings and pair.old.number == pair.new.number:
        example = Writer(writer.schema, partial(no_rules, schema=writer.schema))
        read = f"validation error: {pair.new.name}: nanopb's {loss.rule}"
        witness = example.witness(writer.message, loss.settings, read, direction)
    was, now = (", ".join(c.rule for c in version.rules.constraints) or "no limit" for version in (old, new))
    yield pair.change(
        f"had {was} in nanopb, and now has {now}",
        data_breaks("wire", direction == "backward", direction == "forward"),
        f"restore {was}" if direction == "backward" else "update the readers first",
        steps=(trait_step(pair.message.symbol, f"{pair.new.number} nanopb", was, now),),
        probes=(),
        witness=witness,
    )
