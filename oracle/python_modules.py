"""Imports generated Python modules, to list their attributes and to find any that a name clash hides."""

import importlib
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto
from google.protobuf.message import Message

from oracle.braces import Declared

_METHODS = [name for name in vars(Message) if name[0].isupper() and name != "DESCRIPTOR"] + ["FindInitializationErrors"]


def inspect(root: Path, packages: list[str]) -> dict[str, tuple[list[Declared], str]]:
    """Return each package's declarations and its error, if any. This imports them, so run it in its own process."""
    sys.path.insert(0, str(root))
    results = {}
    for package in packages:
        found: list[Declared] = []
        try:
            for path in sorted((root / package).glob("*_pb2.py")):
                found += _module(package, path)
            results[package] = found, ""
        except Exception as error:  # Any exception here would also stop a user's program.
            results[package] = found, repr(error)
    return results


def _declared(scope: tuple[str, ...], names: list[str]) -> list[Declared]:
    return [Declared(scope, name, "value", True, "") for name in names]


def _module(package: str, path: Path) -> Iterator[Declared]:
    module = importlib.import_module(f"{package}.{path.stem}")
    source = path.read_text().partition("# source: ")[2].partition("\n")[0]
    file = descriptor_pool.Default().FindFileByName(source)
    assert module.DESCRIPTOR is file, "DESCRIPTOR is hidden"
    yield from _declared((), [module.__name__])
    own = [name for name in vars(module) if not name.startswith("_") or name.lower().startswith(_lowered(file))]
    yield from _declared((path.stem,), own)
    _check_members(module, file)
    for name, descriptor in file.message_types_by_name.items():
        yield from _message(getattr(module, name), descriptor, (path.stem, name))
    if not file.services_by_name:
        return
    stubs = importlib.import_module(f"{package}.{path.stem}_grpc")
    defined = [name for name, value in vars(stubs).items() if getattr(value, "__module__", "") == stubs.__name__]
    yield from _declared((f"{path.stem}_grpc",), defined)
    for name, service in file.services_by_name.items():
        methods = [method for method in vars(getattr(stubs, f"{name}Servicer")) if not method.startswith("__")]
        assert len(methods) == len(service.methods), f"{name}Servicer is hidden"
        yield from _declared((f"{path.stem}_grpc", f"{name}Servicer"), methods)


def _lowered(file) -> tuple[str, ...]:
    return tuple(name.lower() for name in file.extensions_by_name)


def _check_members(holder: object, descriptor) -> None:
    for enum in descriptor.enum_types_by_name.values():
        assert getattr(holder, enum.name).DESCRIPTOR is enum, f"{enum.name} is hidden"
        for value in enum.values:
            assert getattr(holder, value.name) == value.number, f"{value.name} is hidden"
    for field in (*getattr(descriptor, "fields", ()), *descriptor.extensions_by_name.values()):
        assert getattr(holder, f"{field.name.upper()}_FIELD_NUMBER") == field.number, f"{field.name}'s number is hidden"


def _message(cls: type, descriptor, scope: tuple[str, ...]) -> Iterator[Declared]:
    assert cls.DESCRIPTOR is descriptor, "DESCRIPTOR is hidden"
    message = cls()
    for name in _METHODS:
        assert type(getattr(message, name)).__name__ in ("builtin_function_or_method", "method"), f"{name} is hidden"
    _check_members(cls, descriptor)
    nested = [inner for inner in descriptor.nested_types if not inner.GetOptions().map_entry]
    members = [*descriptor.fields, *descriptor.extensions]
    names = [member.name for member in (*members, *nested, *descriptor.enum_types)] + list(
        descriptor.enum_values_by_name
    )
    names += [f"{member.name.upper()}_FIELD_NUMBER" for member in members] + [*_METHODS, "DESCRIPTOR"]
    # The runtime creates some attributes on demand, so test for each name instead of using `dir`.
    for name in filter(partial(hasattr, message), names):
        held = type(getattr(message, name)).__name__ if name in descriptor.fields_by_name else ""
        yield Declared(scope, name, "value", True, held)
    for oneof in descriptor.oneofs:
        if _is_written(oneof):
            message.WhichOneof(oneof.name)
            yield from _declared(scope, [f'WhichOneof("{oneof.name}")'])
    yield from _declared(scope, [f'HasField("{field.name}")' for field in descriptor.fields if field.has_presence])
    for inner in nested:
        yield from _message(getattr(cls, inner.name), inner, (*scope, inner.name))


def _is_written(oneof) -> bool:
    """Return whether the schema declares the oneof, as opposed to protoc adding it for a proto3 `optional`."""
    oneof.containing_type.CopyToProto(message := DescriptorProto())
    return not any(field.proto3_optional and field.name == oneof.fields[0].name for field in message.field)
