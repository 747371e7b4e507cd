"""Reads descriptor sets and buf images, in binary, JSON or text format."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import json_format, message_factory, text_format
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from apigold.base import limits
from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.compiler.dumper import Dumper
from apigold.files import text
from apigold.files.tree import Tree
from apigold.layout.option_pool import pool_with_options
from apigold.loading.readers import TEXT_FORMAT
from apigold.loading.readers.found_file import FoundFile, by_name

AddImports = Callable[[Iterable[pb.FileDescriptorProto]], Mapping[str, pb.FileDescriptorProto]]

_YAML = re.compile(r"(?:\s|#.*\n|---)*+file:[ \t]*\n\s*- ")
_OTHER_FORMS = "have buf write it as .binpb, .json or .txtpb, gzipped or not"
_BUF_FIELD = 8042
_BUF_TYPES = {
    "BufFile": {"is_import": 1, "module_info": 2, "is_syntax_unspecified": 3, "unused_dependency": 4},
    "BufModule": {"name": 1, "commit": 2},
    "BufModuleName": {"remote": 1, "owner": 2, "repository": 3},
}


def read_descriptor_set(path: str, tree: Tree, add_imports: AddImports) -> list[FoundFile]:
    """Read a file, or standard input for `-`. `add_imports` supplies the files that define custom options."""
    if path == "-":
        data, label = sys.stdin.buffer.read(limits.DESCRIPTOR_SET_BYTES + 1), "standard input"
        limits.check_size(label, len(data), limits.DESCRIPTOR_SET_BYTES)
    else:
        data, label = tree.read(path, limits.DESCRIPTOR_SET_BYTES), tree.label(path)
    if data.startswith(b"\x1f\x8b"):
        data = _gunzipped(data, label)
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        raise ApigoldError(f"{label}: compressed with zstd, which apigold does not read; {_OTHER_FORMS}")
    files = _binary(data) or _binary(_from_text(text.decode(data), label, add_imports))
    if not files:
        raise NoSchemaError(f"{label}: no schema found: the descriptor set is empty")
    return [FoundFile(file, label, _is_buf_import(file)) for file in files]


def _gunzipped(data: bytes, label: str) -> bytes:
    expanded = bytearray()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while chunk := file.read(limits.MIB):
                expanded += chunk
                limits.check_size(f"{label}, once expanded", len(expanded), limits.DESCRIPTOR_SET_BYTES)
    except (zlib.error, EOFError, OSError) as error:
        raise ApigoldError(f"{label}: not a readable gzip file: {error}") from error
    return bytes(expanded)


def _binary(data: bytes) -> list[pb.FileDescriptorProto]:
    """Parse a binary descriptor set. Return no files if the data is something else."""
    try:
        files = list(pb.FileDescriptorSet.FromString(data).file)
    except (DecodeError, UnicodeDecodeError):
        return []
    return files if all(file.name for file in files) else []


def _is_buf_import(file: pb.FileDescriptorProto) -> bool:
    """Return whether a buf image marks the file as an import, in an extra field whose first member is that flag."""
    unknown = UnknownFieldSet(file)
    marks = [field.data for field in map(unknown.__getitem__, range(len(unknown))) if field.field_number == _BUF_FIELD]
    return any(isinstance(mark, bytes) and mark.startswith(b"\x08\x01") for mark in marks)


def _from_text(content: str, label: str, add_imports: AddImports) -> bytes:
    """Convert a descriptor set from JSON or text format to binary.

    These formats refer to custom options by name, so the text is parsed twice: once to find the options' definitions,
    and once with those definitions.
    """
    if _YAML.match(content):
        raise ApigoldError(f"{label}: a buf image in YAML, which apigold does not read; {_OTHER_FORMS}")
    is_json = content.lstrip().startswith("{")
    if not is_json and not TEXT_FORMAT.match(content):
        raise text.unreadable(label, content, None, "not a descriptor set (binary, JSON or text), or a truncated one")

    def parse(files: Mapping[str, pb.FileDescriptorProto], defining: list[str], lenient: bool) -> bytes:
        pool = pool_with_options(files, defining, _descriptor_proto_with_buf_field())
        message: Message = message_factory.GetMessageClass(
            pool.FindMessageTypeByName(pb.FileDescriptorSet.DESCRIPTOR.full_name)
        )()
        try:
            if is_json:
                json_format.Parse(content, message, lenient, pool, max_recursion_depth=limits.NESTING)
            else:
                text_format.Parse(content, message, descriptor_pool=pool, allow_unknown_extension=lenient)
        except (json_format.ParseError, text_format.ParseError, RecursionError, ValueError) as error:
            line = re.match(r"(\d+):\d+ :", str(error)) or re.search(r"line (\d+) column", str(error))
            cause = f"not a readable descriptor set: {str(error)[:300]}"
            if not lenient:
                cause += " If an option's definition is missing, use --include_imports or -I."
            cause += " If a newer protoc wrote it, upgrade protobuf, or use the binary form."
            raise text.unreadable(label, content, int(line[1]) if line else None, cause) from error
        return message.SerializePartialToString()

    outline = by_name(FoundFile(file, label) for file in _binary(parse({}, [], lenient=True)))
    if not outline:
        raise ApigoldError(f"{label}: not a descriptor set: it lists no named file")
    files = add_imports(found.descriptor for found in outline.values())
    return parse(files, Dumper(files, ()).files_defining_options, lenient=False)


def _descriptor_proto_with_buf_field() -> bytes:
    """Return descriptor.proto, extended with the field in which a buf image marks a file as an import."""
    proto, field = pb.FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb), pb.FieldDescriptorProto

    def add(message: pb.DescriptorProto, name: str, number: int) -> None:
        added = message.field.add(name=name, number=number, label=field.LABEL_OPTIONAL, type=field.TYPE_STRING)
        if nested := {"buf_extension": "BufFile", "module_info": "BufModule", "name": "BufModuleName"}.get(name):
            added.type, added.type_name = field.TYPE_MESSAGE, f".google.protobuf.{nested}"
        elif name.startswith("is_"):
            added.type = field.TYPE_BOOL
        elif name == "unused_dependency":
            added.type, added.label = field.TYPE_INT32, field.LABEL_REPEATED

    add(next(m for m in proto.message_type if m.name == "FileDescriptorProto"), "buf_extension", _BUF_FIELD)
    for type_name, fields in _BUF_TYPES.items():
        message = proto.message_type.add(name=type_name)
        for name, number in fields.items():
            add(message, name, number)
    return proto.SerializeToString()
