"""Builds runtime message classes that have only chosen fields of the schema.

Goldens may lack their files, and a real file drags in all that it imports. So the fields in question go into one
edition-2023 file, with their features written out. Packages become enclosing messages, which keeps every full name.
"""

import importlib
from collections.abc import Collection, Iterable, Mapping

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.message import Message as RuntimeMessage

from apigold.base.full_names import parent_of, simple_name
from apigold.schema.features import READS_ENUM_AS_CLOSED
from apigold.schema.index import Schema
from apigold.schema.model import Field, Message

_FILE = "witness.proto"
_WELL_KNOWN_FILES = {
    f"google/protobuf/{name}.proto": f"google.protobuf.{name}_pb2"
    for name in ("any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers")
}
_MOST_INNER_FIELDS = 20
_Features = pb.FeatureSet


class UnknownTypeError(Exception):
    """A field's type has no golden, so no faithful class can be built."""


class Miniature:
    """A small descriptor file with only the fields that were included, and the runtime classes built from it."""

    def __init__(self, schema: Schema, enum_numbers: Mapping[str, Collection[int]] | None = None) -> None:
        """`enum_numbers` cuts large enums down: an enum that it names keeps only the listed numbers."""
        self._enum_numbers = enum_numbers or {}
        self.schema, self.pool = schema, descriptor_pool.DescriptorPool()
        self._file = pb.FileDescriptorProto(name=_FILE, syntax="editions", edition=pb.EDITION_2023)
        self._file.options.features.json_format = _Features.LEGACY_BEST_EFFORT
        self._scopes: dict[str, pb.DescriptorProto] = {}
        self._added: set[tuple[str, int | None]] = set()

    def include(self, owner: Message, fields: Iterable[Field], with_members: bool = False) -> None:
        """Add the fields, and the owner's required fields.

        `with_members` also adds some scalar fields of their message types.
        """
        if self._import(owner.file.name):
            return
        self._scope(owner.full_name)
        for field in (*fields, *owner.required_fields):
            if (owner.full_name, field.number) not in self._added:
                self._added.add((owner.full_name, field.number))
                self._declare(owner.full_name, field)
                self._include_type(field, with_members=False)
            if with_members:
                self._include_type(field, with_members=True)

    def class_of(self, full_name: str) -> type[RuntimeMessage]:
        if (_FILE, None) not in self._added:
            self._added.add((_FILE, None))
            self.pool.AddSerializedFile(self._file.SerializeToString())
            message_factory.GetMessageClassesForFiles([_FILE, *self._file.dependency], self.pool)
        return message_factory.GetMessageClass(self.pool.FindMessageTypeByName(full_name))

    def _include_type(self, user: Field, with_members: bool) -> None:
        field = user.value
        if field.kind == "message":
            if (message := self.schema.message(field.type_name)) is None:
                self._scope(field.type_name)
            else:
                self.include(message, plain_members(message, self.schema) if with_members else ())
        elif field.kind == "enum" and (field.type_name, None) not in self._added:
            self._added.add((field.type_name, None))
            if (enum := self.schema.enum(field.type_name)) is None:
                raise UnknownTypeError(field.type_name)
            if not self._import(enum.file.name):
                declared = self._container(enum.full_name).enum_type.add(name=simple_name(enum.full_name))
                numbers = dict.fromkeys([enum.values[0].number, *self._enum_numbers.get(enum.full_name, enum.names_at)])
                values = [(name, number) for number in numbers for name in enum.names_at.get(number, ())]
                declared.value.extend(pb.EnumValueDescriptorProto(name=name, number=number) for name, number in values)
                is_closed = enum.closed or READS_ENUM_AS_CLOSED in user.features
                declared.options.features.enum_type = _Features.CLOSED if is_closed else _Features.OPEN
                if len({number for _, number in values}) < len(values):
                    declared.options.allow_alias = True

    def _import(self, file_name: str) -> bool:
        """Import the runtime's own file for a well-known type, which gives it its JSON form.

        Return whether the file is one.
        """
        if file_name in _WELL_KNOWN_FILES and file_name not in self._file.dependency:
            self.pool.AddSerializedFile(importlib.import_module(_WELL_KNOWN_FILES[file_name]).DESCRIPTOR.serialized_pb)
            self._file.dependency.append(file_name)
        return file_name in _WELL_KNOWN_FILES

    def _declare(self, owner: str, field: Field) -> None:
        message = self._scope(owner)
        if field.is_extension:
            message.extension_range.add(start=field.number, end=field.number + 1)
            declared = self._container(field.full_name).extension.add(extendee=f".{owner}")
        else:
            declared = message.field.add(json_name=field.json_name)
        _describe(field, declared)
        if field.oneof:
            oneofs = [oneof.name for oneof in message.oneof_decl]
            declared.oneof_index = [*oneofs, field.oneof].index(field.oneof)
            if field.oneof not in oneofs:
                message.oneof_decl.add(name=field.oneof)
        if field.entry:
            entry = self._scope(field.entry.full_name)
            entry.options.map_entry = True
            for part in field.entry.fields:
                _describe(part._replace(has_presence=True), entry.field.add())

    def _container(self, full_name: str) -> pb.DescriptorProto | pb.FileDescriptorProto:
        return self._scope(parent_of(full_name)) if "." in full_name else self._file

    def _scope(self, full_name: str) -> pb.DescriptorProto:
        if full_name not in self._scopes:
            outer = self._container(full_name)
            siblings = outer.nested_type if isinstance(outer, pb.DescriptorProto) else outer.message_type
            self._scopes[full_name] = siblings.add(name=simple_name(full_name))
        return self._scopes[full_name]


def plain_members(message: Message, schema: Schema) -> list[Field]:
    """Return some of the message's scalar and enum fields, with which a sample of it can be filled."""
    plain = (field for field in message.fields[:_MOST_INNER_FIELDS] if field.kind != "message")
    return [field for field in plain if field.kind != "enum" or schema.enum(field.type_name)]


def _describe(field: Field, declared: pb.FieldDescriptorProto) -> None:
    declared.name, declared.number = field.name, field.number
    declared.type = declared.Type.Value(f"TYPE_{field.kind.upper()}")
    declared.label = declared.LABEL_REPEATED if field.repeated else declared.LABEL_OPTIONAL
    if field.type_name:
        declared.type_name = f".{field.type_name}"
    if field.default is not None:
        declared.default_value = field.default
    features = declared.options.features
    if field.required:
        features.field_presence = _Features.LEGACY_REQUIRED
    elif not field.repeated and not field.has_presence:
        features.field_presence = _Features.IMPLICIT
    if field.repeated and not field.packed and field.kind not in ("string", "bytes", "message"):
        features.repeated_field_encoding = _Features.EXPANDED
    if field.kind == "string" and not field.verifies_utf8:
        features.utf8_validation = _Features.NONE
    if field.delimited:
        features.message_encoding = _Features.DELIMITED
