"""Serves the files of a descriptor set as .proto text, so that they are imported and pinned like any others."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import cast

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import message_factory, text_format, unknown_fields
from google.protobuf.message import DecodeError, Message

from apigold.base import limits
from apigold.base.collecting import by_key
from apigold.base.errors import ApigoldError
from apigold.base.full_names import default_json_name
from apigold.base.text_tree import quote
from apigold.files.tree import Folder, Skip, Suffix, Tree, digest_of
from apigold.layout.option_pool import pool_with_options, well_known_descriptors

_Field = pb.FieldDescriptorProto
_FIRST_CUSTOM_OPTION = 1000  # An unknown lower number is a standard option of another version of protoc.


class _UndefinedOptionError(Exception):
    """A file has a custom option that the descriptor set does not define."""


class DescriptorFolder(Folder):
    def __init__(self, path: str, tree: Tree) -> None:
        self.path, self._tree = path, tree
        self._texts: dict[str, bytes] = {}

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        return {name: digest_of(self.read(name)) for name in self._files if name.endswith(suffix)}

    def digest(self, name: str) -> str | None:
        return digest_of(self.read(name)) if name in self._files else None

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        if name not in self._texts:
            try:
                file = self._file_with_options.FromString(self._files[name].SerializeToString())
                self._texts[name] = "".join(f"{line}\n" for line in _Printer(file).lines()).encode()
            except _UndefinedOptionError as error:
                raise ApigoldError(
                    f"{self.label(name)}: the set does not define this file's custom options; "
                    "build it with --include_imports"
                ) from error
            except (LookupError, ValueError, TypeError, DecodeError) as error:
                raise ApigoldError(f"{self.label(name)}: not a descriptor that protoc would write") from error
        return self._texts[name]

    def label(self, name: str) -> str:
        return f"{self._tree.label(self.path)}!{name}"

    @cached_property
    def _file_with_options(self) -> type[pb.FileDescriptorProto]:
        """Return a class of file descriptors that knows the custom options which the set defines."""
        defining = [name for name, file in self._all_files.items() if _has_extension(file, file.message_type)]
        pool = pool_with_options(well_known_descriptors() | self._all_files, defining, pb.DESCRIPTOR.serialized_pb)
        found = message_factory.GetMessageClass(pool.FindMessageTypeByName(pb.FileDescriptorProto.DESCRIPTOR.full_name))
        return cast(type[pb.FileDescriptorProto], found)

    @cached_property
    def _files(self) -> dict[str, pb.FileDescriptorProto]:
        # The well-known types come with protoc, whose descriptor.proto may be newer than the set's.
        return {name: file for name, file in self._all_files.items() if not name.startswith("google/protobuf/")}

    @cached_property
    def _all_files(self) -> dict[str, pb.FileDescriptorProto]:
        try:
            files = pb.FileDescriptorSet.FromString(self._tree.read(self.path, limits.DESCRIPTOR_SET_BYTES)).file
            if files and all(file.name for file in files):
                return {file.name: file for file in files}
        except (DecodeError, UnicodeDecodeError):
            pass
        raise ApigoldError(
            f"{self._tree.label(self.path)}: an import path must be a folder, a jar, a wheel, a zip file "
            "or a binary descriptor set"
        )


def _has_extension(scope: pb.FileDescriptorProto | pb.DescriptorProto, inner: Iterable[pb.DescriptorProto]) -> bool:
    return bool(scope.extension) or any(_has_extension(message, message.nested_type) for message in inner)


class _Printer:
    def __init__(self, file: pb.FileDescriptorProto) -> None:
        self._file, self._syntax = file, file.syntax or "proto2"

    def lines(self) -> Iterator[str]:
        file = self._file
        if self._syntax == "editions":
            yield f'edition = "{pb.Edition.Name(file.edition).removeprefix("EDITION_")}";'
        else:
            yield f'syntax = "{self._syntax}";'
        yield from [f"package {file.package};"] if file.package else ()
        kinds = dict.fromkeys(file.public_dependency, "public ") | dict.fromkeys(file.weak_dependency, "weak ")
        yield from (f"import {kinds.get(index, '')}{quote(name)};" for index, name in enumerate(file.dependency))
        yield from (f"import option {quote(name)};" for name in getattr(file, "option_dependency", ()))
        yield from _option_lines(file.options)
        yield from self._types(file.message_type, file.enum_type, file.extension, ())
        for service in file.service:
            methods = (
                f"rpc {each.name}({'stream ' * each.client_streaming}{each.input_type}) "
                f"returns ({'stream ' * each.server_streaming}{each.output_type});"
                for each in service.method
            )
            yield from _block(f"service {service.name}", methods)

    def _types(
        self,
        messages: Sequence[pb.DescriptorProto],
        enums: Sequence[pb.EnumDescriptorProto],
        extensions: Sequence[_Field],
        fields: Sequence[_Field],
    ) -> Iterator[str]:
        """Print what a file or a message declares. A group and a map entry are printed with their field instead."""
        groups = {_last_name(field) for field in (*fields, *extensions) if self._is_group(field)}
        for message in messages:
            if message.name not in groups and not message.options.map_entry:
                yield from _block(f"{_visibility(message)}message {message.name}", self._message(message))
        for enum in enums:
            values = [f"{each.name} = {each.number}{_bracketed(_options(each.options))};" for each in enum.value]
            reserved = [f"reserved {each.start} to {each.end};" for each in enum.reserved_range]
            body = (*_option_lines(enum.options), *values, *reserved, *self._reserved_names(enum.reserved_name))
            yield from _block(f"{_visibility(enum)}enum {enum.name}", body)
        for extension in extensions:
            yield from _block(f"extend {extension.extendee}", self._field(extension, messages))

    def _message(self, message: pb.DescriptorProto) -> Iterator[str]:
        yield from _option_lines(message.options)
        oneofs = by_key((field.oneof_index, field) for field in message.field if _is_in_oneof(field))
        for field in message.field:
            if not _is_in_oneof(field):
                yield from self._field(field, message.nested_type)
            elif members := oneofs.pop(field.oneof_index, None):
                oneof = message.oneof_decl[field.oneof_index]
                lines = [line for each in members for line in self._field(each, message.nested_type)]
                yield from _block(f"oneof {oneof.name}", (*_option_lines(oneof.options), *lines))
        yield from (f"extensions {each.start} to {each.end - 1};" for each in message.extension_range)
        yield from (f"reserved {each.start} to {each.end - 1};" for each in message.reserved_range)
        yield from self._reserved_names(message.reserved_name)
        yield from self._types(message.nested_type, message.enum_type, message.extension, message.field)

    def _field(self, field: _Field, siblings: Sequence[pb.DescriptorProto]) -> Iterator[str]:
        options = list(_options(field.options))
        if field.HasField("default_value"):
            # A descriptor holds the default of a bytes field already escaped, and that of a string as it is.
            quoted = {_Field.TYPE_STRING: quote(field.default_value), _Field.TYPE_BYTES: f'"{field.default_value}"'}
            options.append(f"default = {quoted.get(field.type, field.default_value)}")
        if field.json_name not in ("", default_json_name(field.name)):
            options.append(f"json_name = {quote(field.json_name)}")
        is_labelled = field.proto3_optional or (self._syntax == "proto2" and not _is_in_oneof(field))
        label = _Field.Label.Name(field.label).removeprefix("LABEL_").lower()
        label = f"{label} " if is_labelled or label == "repeated" else ""
        ending = f" = {field.number}{_bracketed(options)}"
        inner = next((each for each in siblings if each.name == _last_name(field)), None)
        if inner and self._is_group(field):
            yield from _block(f"{label}group {inner.name}{ending}", self._message(inner))
        elif inner and inner.options.map_entry:
            yield f"map<{_type(inner.field[0])}, {_type(inner.field[1])}> {field.name}{ending};"
        else:
            yield f"{label}{_type(field)} {field.name}{ending};"

    def _is_group(self, field: _Field) -> bool:
        return field.type == _Field.TYPE_GROUP and self._syntax == "proto2"

    def _reserved_names(self, names: Iterable[str]) -> list[str]:
        return [f"reserved {name if self._syntax == 'editions' else quote(name)};" for name in names]


def _block(head: str, body: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in body), "}"]


def _options(options: Message, prefix: str = "") -> Iterator[str]:
    """Spell each option as `name = value`."""
    unknown = unknown_fields.UnknownFieldSet(options)
    if any(unknown[index].field_number >= _FIRST_CUSTOM_OPTION for index in range(len(unknown))):
        raise _UndefinedOptionError
    for field, value in options.ListFields():
        name = f"(.{field.full_name})" if field.is_extension else field.name
        if name == "features":
            yield from _options(value, "features.")
        elif name != "uninterpreted_option":
            for item in [value] if isinstance(value, str | int | float | bytes | Message) else value:
                printed = io.StringIO()
                text_format.PrintFieldValue(field, item, printed, as_one_line=True)
                yield f"{prefix}{name} = {printed.getvalue().strip()}"


def _option_lines(options: Message) -> list[str]:
    return [f"option {option};" for option in _options(options)]


def _bracketed(options: Iterable[str]) -> str:
    return f" [{joined}]" if (joined := ", ".join(options)) else ""


def _visibility(declaration: Message) -> str:
    """Return the keyword of edition 2024 that says whether other files may use a type."""
    return ("", "local ", "export ")[getattr(declaration, "visibility", 0)]


def _type(field: _Field) -> str:
    return field.type_name or _Field.Type.Name(field.type).removeprefix("TYPE_").lower()


def _last_name(field: _Field) -> str:
    return field.type_name.rpartition(".")[2]


def _is_in_oneof(field: _Field) -> bool:
    return field.HasField("oneof_index") and not field.proto3_optional
