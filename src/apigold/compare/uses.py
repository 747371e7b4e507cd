"""Who uses a type that is gone, and which type each of them uses now. That says more of a rename than a shape does."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from apigold.base.full_names import parent_of, renamed
from apigold.compare.gathering import Gathered
from apigold.schema.index import Schema, extensions_of, services_of
from apigold.schema.model import Field, Message, Service, Type


class Use(NamedTuple):
    """A place where a message, a service or a package names a type.

    `names` are what the place is known by, the surest first: a field's name and number, or a side of an RPC.
    """

    user: str
    names: tuple[object, ...]
    type: str


class Uses:
    """Whatever used a type that is gone has changed too, so the goldens that differ hold all its users."""

    def __init__(self, old: Gathered, new: Gathered) -> None:
        self._of_type: dict[str, list[Use]] = {}
        self._by_user: dict[str, list[Use]] = {}
        for use in _uses_in(old):
            self._of_type.setdefault(use.type, []).append(use)
            self._by_user.setdefault(use.user, []).append(use)
        self._today = {(use.user, name): use.type for use in _uses_in(new) for name in use.names}

    def users_of(self, old_type: str) -> list[Use]:
        return [use for use in self._of_type.get(old_type, ()) if use.user != old_type]

    def made_by(self, old_type: str) -> list[Use]:
        return self._by_user.get(old_type, [])

    def successor(self, use: Use, renames: Mapping[str, str]) -> str | None:
        """The type that stands in that place now, if the place is still there."""
        user = renamed(use.user, renames)
        return next((self._today[user, name] for name in use.names if (user, name) in self._today), None)


def types_used_by(declared: Type | Service, schema: Schema) -> Iterator[str]:
    if isinstance(declared, Service):
        for method in declared.methods.values():
            yield from method.types
        return
    for inner in schema.with_nested(declared):
        if isinstance(inner, Message):
            yield from (field.value.type_name for field in (*inner.fields, *inner.extensions))


def _uses_in(side: Gathered) -> Iterator[Use]:
    for declared, *_ in side.types.values():
        if isinstance(declared, Message):
            yield from _uses_by_fields((*declared.fields, *declared.extensions))
    for file in side.files.values():
        yield from _uses_by_fields(extensions_of(file))
        for service in services_of(file):
            for name, method in service.methods.items():
                yield Use(service.full_name, (f"{name} takes",), method.request)
                yield Use(service.full_name, (f"{name} returns",), method.response)


def _uses_by_fields(fields: tuple[Field, ...]) -> Iterator[Use]:
    for field in fields:
        if field.value.type_name:
            names = (field.name,) if field.is_extension else (field.name, field.number)
            yield Use(parent_of(field.full_name), names, field.value.type_name)
