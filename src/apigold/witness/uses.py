"""Finds witnesses for `used-as` rules: data that an `Any`, a `FieldMask`, or a text or JSON parser refuses."""

from collections.abc import Callable, Collection, Iterator, Mapping

from google.protobuf import any_pb2, field_mask_pb2, json_format, text_format
from google.protobuf.message import Message as RuntimeMessage

from apigold.base.results import DIRECTIONS, Witness
from apigold.compare.change import Change, Probe
from apigold.rules.catalog import all_rules
from apigold.schema.index import Schema
from apigold.schema.model import Field, Message
from apigold.witness import samples
from apigold.witness.miniature import Miniature


class _Side:
    """One version of the probe's message, with only the field in question."""

    def __init__(
        self, owner: Message, field: Field | None, schema: Schema, enum_numbers: Mapping[str, Collection[int]]
    ) -> None:
        self.owner, self.field, self.schema = owner, field, schema
        miniature = Miniature(schema, enum_numbers)
        if schema.message(owner.full_name):
            miniature.include(owner, filter(None, [field]), with_members=True)
        self.pool, self._miniature = miniature.pool, miniature

    def empty(self) -> RuntimeMessage:
        return self._miniature.class_of(self.owner.full_name)()

    def examples(self, enum_numbers: tuple[int, ...]) -> Iterator[RuntimeMessage]:
        for sample in samples.samples_for(self.field, self.schema, enum_numbers):
            message = self.empty()
            if self.field:
                samples.put(message, self.field, sample, self.schema)
            samples.fill_required(message, self.owner, self.schema)
            yield message

    def shown(self, message: RuntimeMessage) -> str:
        return text_format.MessageToString(message, as_one_line=True, as_utf8=True, descriptor_pool=self.pool)


# A trial takes a message from the writer. If the reader refuses it, the trial returns the type's name, the message as
# text, the encoded data and the error.
_Failure = tuple[str, str, str, str]
_Trial = Callable[[RuntimeMessage, _Side, _Side], _Failure | None]


def _as_any(sent: RuntimeMessage, writer: _Side, reader: _Side) -> _Failure | None:
    packed = any_pb2.Any()
    packed.Pack(sent)
    if reader.schema.message(reader.owner.full_name) and packed.Unpack(reader.empty()):
        return None
    written, refusal = f'type_url: "{packed.type_url}"', f"parse error: it cannot unpack {packed.TypeName()}"
    return packed.DESCRIPTOR.full_name, written, packed.SerializeToString().hex(), refusal


def _as_mask(sent: RuntimeMessage, writer: _Side, reader: _Side) -> _Failure | None:
    if writer.field is None:
        return None
    mask, target = field_mask_pb2.FieldMask(paths=[writer.field.name]), reader.empty().DESCRIPTOR
    if mask.IsValidForDescriptor(target):  # type: ignore[arg-type, unused-ignore]
        return None
    refusal = f"validation error: {target.full_name} has no such path"
    return mask.DESCRIPTOR.full_name, writer.shown(mask), mask.SerializeToString().hex(), refusal


def _as_text(sent: RuntimeMessage, writer: _Side, reader: _Side) -> _Failure | None:
    text = writer.shown(sent)
    try:
        text_format.Parse(text, reader.empty(), descriptor_pool=reader.pool)
    except text_format.ParseError as error:
        return writer.owner.full_name, text, text, _refusal(error)
    return None


def _as_strict_json(sent: RuntimeMessage, writer: _Side, reader: _Side) -> _Failure | None:
    for by_own_name in (False, True):
        data = json_format.MessageToJson(
            sent, indent=None, preserving_proto_field_name=by_own_name, descriptor_pool=writer.pool
        )
        try:
            json_format.Parse(data, reader.empty(), descriptor_pool=reader.pool)
        except json_format.ParseError as error:
            return writer.owner.full_name, writer.shown(sent), data, _refusal(error)
    return None


def _refusal(error: Exception) -> str:
    """Keep the error's first line. The others list the reader's fields, most of which were left out of its class."""
    return "parse error: " + str(error).partition("\n")[0]


# For each `used-as` use, this has the encoding of its data and its trial.
_TRIALS: dict[str | None, tuple[str, _Trial]] = {
    "any": ("wire", _as_any),
    "field-mask": ("wire", _as_mask),
    "text": ("text", _as_text),
    "strict-json": ("json", _as_strict_json),
}


def find_witness_of_use(change: Change, old: Schema, new: Schema) -> Witness | None:
    for direction in (way for way in DIRECTIONS if any(way == broken for _, broken in change.breaks)):
        for probe in change.probes:
            try:
                if witness := _tried(change.rule, probe, direction, old, new):
                    return witness
            except Exception:  # Each runtime refuses descriptors in its own way; the finding then stands alone.
                continue
    return None


def _tried(rule: str, probe: Probe, direction: str, old: Schema, new: Schema) -> Witness | None:
    (leaf,), (encoding, trial) = probe.leaves, _TRIALS[all_rules()[rule].used_as]
    numbers = samples.relevant_enum_numbers(probe, old, new)
    was, now = _Side(leaf.old_owner, leaf.old, old, numbers), _Side(leaf.new_owner, leaf.new, new, numbers)
    writer, reader = (was, now) if direction == "backward" else (now, was)
    for sent in writer.examples(probe.enum_numbers):
        if failure := trial(sent, writer, reader):
            name, written, data, read = failure
            return Witness(encoding=encoding, direction=direction, type=name, written=written, data=data, read=read)
    return None
