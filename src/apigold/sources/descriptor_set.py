"""Descriptor sets and buf images: binary, JSON or text."""

import re
from collections.abc import Callable, Iterable, Mapping

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import json_format, message_factory, text_format
from google.protobuf.message import DecodeError, Message

from apigold import limits
from apigold.errors import ApigoldError, NoSchemaError
from apigold.files import text
from apigold.sources.descriptor_schema import FoundFile, by_name
from apigold.sources.dumper import Dumper
from apigold.sources.option_text import pool_with_options

AddImports = Callable[[Iterable[pb.FileDescriptorProto]], Mapping[str, pb.FileDescriptorProto]]

_BUF_FIELD = 8042
_BUF_TYPES = {
    "BufFile": {"is_import": 1, "module_info": 2, "is_syntax_unspecified": 3, "unused_dependency": 4},
    "BufModule": {"name": 1, "commit": 2},
    "BufModuleName": {"remote": 1, "owner": 2, "repository": 3},
}


def read_descriptor_set(data: bytes, label: str, add_imports: AddImports) -> list[FoundFile]:
    if data.startswith(b"\x1f\x8b"):
        from apigold.sources.archive import gunzip

        data = gunzip(data, label)
    files = _binary(data) or _binary(_from_text(text.decode(data), label, add_imports))
    if not files:
        raise NoSchemaError(f"{label}: no schema found: the descriptor set is empty")
    return [FoundFile(file, label, _is_buf_import(file)) for file in files]


def _binary(data: bytes) -> list[pb.FileDescriptorProto]:
    try:
        files = list(pb.FileDescriptorSet.FromString(data).file)
    except (DecodeError, UnicodeDecodeError):
        return []
    return files if all(file.name for file in files) else []


def _is_buf_import(file: pb.FileDescriptorProto) -> bool:
    from google.protobuf.unknown_fields import UnknownFieldSet

    unknown = UnknownFieldSet(file)
    marks = [field.data for field in map(unknown.__getitem__, range(len(unknown))) if field.field_number == _BUF_FIELD]
    return any(isinstance(mark, bytes) and mark.startswith(b"\x08\x01") for mark in marks)


def _from_text(content: str, label: str, add_imports: AddImports) -> bytes:
    """Options are spelled by name, so a first, lenient pass finds their definitions for the second."""
    is_json = content.lstrip().startswith("{")
    if not is_json and not re.match(r"(?:\s|#.*\n)*file\b", content):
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
            cause += " If an option's definition is missing, use --include_imports or -I." * (not lenient)
            cause += " If a newer protoc wrote it, upgrade protobuf, or use the binary form."
            raise text.unreadable(label, content, int(line[1]) if line else None, cause) from error
        return message.SerializePartialToString()

    outline = by_name(FoundFile(file, label) for file in _binary(parse({}, [], lenient=True)))
    if not outline:
        raise ApigoldError(f"{label}: not a descriptor set: it lists no named file")
    files = add_imports(found.descriptor for found in outline.values())
    return parse(files, Dumper(files, ()).files_defining_options, lenient=False)


def _descriptor_proto_with_buf_field() -> bytes:
    """descriptor.proto, plus the field in which buf's images say that a file is an import."""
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
