"""Gives each witness to the runtimes, with the reader's whole schema, and puts their answers into text format."""

import contextlib
import re
from pathlib import Path

import grpc_tools
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.descriptor import Descriptor
from grpc_tools import protoc

from oracle.runtimes import programs
from oracle.runtimes.programs import Job
from oracle.runtimes.record import REJECTED, RUNTIMES
from oracle.runtimes.witnesses import Proof

_MODES = {"any-type-name-changed": "any", "field-mask-path-lost": "mask", "strict-json-name-unknown": "strict-json"}
_BUNDLED = Path(grpc_tools.__file__).parent


def replay(proofs: list[Proof], scratch: Path) -> dict[str, dict[str, str]]:
    """Return what each runtime read, by the proof's key. A runtime that cannot read the witness is left out."""
    programs.BUILD.mkdir(parents=True, exist_ok=True)
    jobs = {proof.key: _job(proof, scratch / f"schema{index}.pb") for index, proof in enumerate(proofs)}
    readings: dict[str, dict[str, str]] = {key: {} for key in jobs}
    for runtime in RUNTIMES:
        readable = {key: pair for key, pair in jobs.items() if programs.can_read(runtime, pair[0])}
        answers = programs.answers(runtime, [job for job, _ in readable.values()])
        for (key, (job, message_type)), answer in zip(readable.items(), answers, strict=True):
            readings[key][runtime] = _as_text(answer, message_type, job.defaulted_field)
    return readings


def _job(proof: Proof, schema: Path) -> tuple[Job, Descriptor]:
    witness = proof.finding.witness
    mode = _MODES.get(proof.finding.rule, witness.encoding)
    files = _compile(proof.folder / ("after" if witness.direction == "backward" else "before"), schema, mode)
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.Add(file)
    message_type = _reading_type(proof, pool, mode)
    data = bytes.fromhex(witness.data) if witness.encoding == "wire" else witness.data.encode()
    uses_editions = any(file.syntax == "editions" for file in files)
    field = _field_with_default(witness.read, message_type)
    is_proto2 = any(file.name == message_type.file.name and not file.syntax for file in files)
    entries = [inner for inner in message_type.nested_types if inner.GetOptions().map_entry]
    has_closed_enum_map = is_proto2 and any(entry.fields_by_name["value"].enum_type for entry in entries)
    return Job(schema, message_type.full_name, mode, data, field, uses_editions, has_closed_enum_map), message_type


def _reading_type(proof: Proof, pool: descriptor_pool.DescriptorPool, mode: str) -> Descriptor:
    """A witness names the writer's type. For a mask or a renamed message, use the message that has the field."""
    finding = proof.finding
    owners = [name.rpartition(".")[0] for name in (finding.symbol, finding.former or "")]
    for name in owners if mode == "mask" else [finding.witness.type, *owners]:
        with contextlib.suppress(KeyError):
            return pool.FindMessageTypeByName(name)
    raise RuntimeError(f"{proof.key}: the reader's schema has no {finding.witness.type}")


def _compile(root: Path, out: Path, mode: str) -> list[descriptor_pb2.FileDescriptorProto]:
    names = sorted(path.relative_to(root).as_posix() for path in root.rglob("*.proto"))
    names += ["google/protobuf/any.proto"] if mode == "any" else []
    paths = [f"-I{path}" for path in (root, _BUNDLED / "_proto", _BUNDLED.parent)]
    if protoc.main(["protoc", *paths, "--include_imports", "--include_source_info", f"-o{out}", *names]):
        raise RuntimeError(f"{root} does not compile")
    return list(descriptor_pb2.FileDescriptorSet.FromString(out.read_bytes()).file)


def _field_with_default(read: str, message_type: Descriptor) -> str:
    """Return the field whose default the witness shows, if it is a plain optional field, and else nothing."""
    named = re.search(r"(\w+) is unset, so", read)
    field = message_type.fields_by_name.get(named[1]) if named else None
    is_alone = field and (not field.containing_oneof or field.containing_oneof.name == f"_{field.name}")
    return field.name if is_alone and field.has_presence and not field.is_required else ""


def _as_text(answer: str, message_type: Descriptor, defaulted_field: str) -> str:
    """Spell the answer like a witness's `read`. A number that a closed enum lacks shows under its field's number."""
    if answer == REJECTED:
        return answer
    message, defaults = (
        message_factory.GetMessageClass(message_type).FromString(bytes.fromhex(data)) for data in answer.split("\t")
    )
    text = text_format.MessageToString(message, as_one_line=True, as_utf8=True, print_unknown_fields=True)
    for line in text_format.MessageToString(defaults).splitlines():
        name, _, value = line.partition(": ")
        text += f" # {name} is unset, so {value}" if name == defaulted_field else ""
    return text.strip()
