"""Prints options as text. Custom options are resolved from the schema's files, never from installed packages."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError, Message

from apigold.languages import TYPE_NAMING_OPTIONS
from apigold.layout.option_pool import pool_with_options


class OptionPrinter:
    """Prints an options message, and sets `met_undefined` if it has a custom option that no file defines."""

    def __init__(self, files: Mapping[str, pb.FileDescriptorProto], defining: Iterable[str]) -> None:
        self._files, self._defining = files, defining
        self._printed: dict[tuple[type, bytes], tuple[str, bool]] = {}
        self._no_types = descriptor_pool.DescriptorPool()  # With an empty pool, an Any is printed as raw bytes.
        self.met_undefined = False

    def __call__(self, options: Message) -> str:
        key = (type(options), options.SerializePartialToString())
        if key not in self._printed:
            self._printed[key] = self._print(options.DESCRIPTOR.full_name, key[1])
        text, has_undefined = self._printed[key]
        self.met_undefined |= has_undefined
        return text

    def of_imported_type(self, options: Message) -> str:
        """Print the options that decide how a type is encoded or named, and the custom ones, which can be contracts."""
        custom = type(options)()
        custom.CopyFrom(options)
        for field in options.DESCRIPTOR.fields:
            if field.name not in TYPE_NAMING_OPTIONS:
                custom.ClearField(field.name)
        return shape_options(options) + (self(custom) if custom.SerializePartialToString() else "")

    def _print(self, type_name: str, data: bytes) -> tuple[str, bool]:
        options = message_factory.GetMessageClass(self._pool.FindMessageTypeByName(type_name))()
        try:
            options.MergeFromString(data)
        except UnicodeDecodeError as error:
            raise DecodeError(str(error)) from error
        _strip_source_retention(options)
        text = text_format.MessageToString(
            options, as_utf8=True, descriptor_pool=self._no_types, print_unknown_fields=True
        )
        size = len(options.SerializePartialToString())
        options.DiscardUnknownFields()
        return text, len(options.SerializePartialToString()) < size

    @cached_property
    def _pool(self) -> descriptor_pool.DescriptorPool:
        return pool_with_options(self._files, self._defining, pb.DESCRIPTOR.serialized_pb)


def shape_options(options: Message) -> str:
    """Print only the options that decide how a type is encoded."""
    kept = ("message_set_wire_format", "packed", "allow_alias", "map_entry", "features")
    bare = type(options)()
    for field, value in options.ListFields():
        if field.is_extension or field.name not in kept:
            continue
        if field.name != "features":
            setattr(bare, field.name, value)
            continue
        for feature, choice in value.ListFields():
            if not feature.is_extension and feature.GetOptions().retention != pb.FieldOptions.RETENTION_SOURCE:
                setattr(getattr(bare, field.name), feature.name, choice)
    return text_format.MessageToString(bare)


def _strip_source_retention(message: Message) -> None:
    """Remove the options marked `retention = RETENTION_SOURCE`, which generated code does not have.

    Goldens are then the same from any kind of source. `default_symbol_visibility` stays, because a rule needs it.
    """
    for field, value in message.ListFields():
        if field.full_name == "google.protobuf.FeatureSet.default_symbol_visibility":
            continue
        if field.GetOptions().retention == pb.FieldOptions.RETENTION_SOURCE:
            if field.is_extension:
                message.ClearExtension(field)  # type: ignore[arg-type]
            else:
                message.ClearField(field.name)
        elif field.message_type is not None:
            items = [value] if isinstance(value, Message) else value.values() if hasattr(value, "values") else value
            for item in items:
                if isinstance(item, Message):
                    _strip_source_retention(item)
            if field.full_name.startswith("google.protobuf.") and field.name == "features" and not value.ByteSize():
                message.ClearField(field.name)
