"""How protoc-gen-go names a message's fields and oneofs, under each API level."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from apigold.base.text_tree import children, scalar
from apigold.languages.scope import Name, field_type, scalar_types
from apigold.languages.unit import oneofs_of
from apigold.schema.model import Field, Message

SCALARS = scalar_types("int32", "uint32", "int64", "uint64", "float32", "float64")
_METHODS = (
    *("Reset", "String", "ProtoMessage", "Descriptor"),
    *("Marshal", "Unmarshal", "ExtensionRangeArray", "ExtensionMap"),  # No longer written, but still avoided.
)


@lru_cache(maxsize=1 << 14)
def go_case(name: str) -> str:
    """An underscore or dot goes only before a lower-case letter. A dot that stays becomes an underscore."""
    name = re.sub(r"(^|\.)_", r"\1X_", name)
    name = re.sub(r"(^|\.)X_(?![a-z])", r"\1X", name)
    name = re.sub(r"(?:^|[._]|(?<=[0-9]))([a-z])", lambda found: found[1].upper(), name)
    return name.replace(".", "_")


class Spelling(NamedTuple):
    text: str
    cause: str = ""


class Fields:
    def __init__(self, message: Message) -> None:
        self._message, self._level = message, message.features["go.api_level"]
        self._declared_oneofs = [scalar(node, "name") for node in children(message.node, "oneof_decl")]

    @cached_property
    def members(self) -> dict[str, Spelling]:
        """The struct's name for each field and oneof. Whoever comes first keeps a name, and its getter's."""
        taken, members = dict.fromkeys(_METHODS, ""), {}

        def claim(name: str, has_getter: bool) -> None:
            text, cause = go_case(name), ""
            while text in taken or (has_getter and f"Get{text}" in taken):
                cause = taken.get(text) or taken.get(f"Get{text}") or cause
                text += "_"
            members[name], taken[text] = Spelling(text, cause), self._symbol(name)
            if has_getter:
                taken[f"Get{text}"] = self._symbol(name)
            else:  # The generator forgets that a oneof has a getter too, and even frees its name.
                taken.pop(f"Get{text}", None)

        for field in self._message.fields:
            claim(field.name, has_getter=True)
            if (oneof := self._oneof_of(field)) and oneof not in members:
                claim(oneof, has_getter=False)
        return members

    def struct_names(self) -> Iterator[Name]:
        for field in self._message.fields:
            (member, cause), held = self.members[field.name], field_type(field, SCALARS)
            if self._level != "API_OPAQUE" and not field.oneof:
                yield Name(member, field.full_name, type=_stored_type(field), cause=cause)
            getter = Name(f"Get{member}", field.full_name, type=held, cause=cause)
            if self._level == "API_OPEN":
                yield getter
                continue
            verbs = ("Get", "Set", "Has", "Clear") if field.has_presence else ("Get", "Set")
            accessors = list(self._accessors(field.name, verbs, held))
            yield from accessors
            if self._level == "API_HYBRID" and accessors[0].text != getter.text:
                yield getter
        for oneof in oneofs_of(self._message):
            member, cause = self.members[oneof]
            if self._level != "API_OPAQUE":
                yield from (Name(text, self._symbol(oneof), cause=cause) for text in (member, f"Get{member}"))
            if self._level != "API_OPEN":
                yield from self._accessors(oneof, ("Has", "Clear", "Which"), "")

    def builder_names(self) -> Iterator[Name]:
        for field in self._message.fields:
            text, cause = self._method_names[field.name]
            yield Name(text, field.full_name, type=_stored_type(field), cause=cause)

    def _accessors(self, name: str, verbs: tuple[str, ...], held: str) -> Iterator[Name]:
        text, cause = self._method_names[name]
        if self._level == "API_HYBRID":  # Its methods must keep clear of its struct's fields.
            for verb in verbs:
                if rival := self._method_owners.get(verb + self._method_names[name].text):
                    text, cause = f"_{self._method_names[name].text}", rival
        for verb in verbs:
            yield Name(verb + text, self._symbol(name), type=held, cause=cause)

    @cached_property
    def _method_names(self) -> dict[str, Spelling]:
        """Outside the open API, fields that are spelled alike get their numbers, and so do their oneofs."""
        names = {oneof: Spelling(go_case(oneof)) for oneof in self._declared_oneofs}
        first: dict[str, Field] = {}
        for field in self._message.fields:
            text = go_case(field.name)
            names[field.name] = Spelling(f"{text}_" if text == "Build" else text)
            earlier = first.setdefault(names[field.name].text, field)
            for own, rival in ((earlier, field), (field, earlier)) if earlier is not field else ():
                for name in filter(None, (own.name, self._oneof_of(own))):
                    names[name] = Spelling(f"{names[name].text}_{own.number}", rival.full_name)
        return names

    @cached_property
    def _method_owners(self) -> dict[str, str]:
        return {spelling.text: self._symbol(name) for name, spelling in self._method_names.items()}

    def _oneof_of(self, field: Field) -> str:
        """The one that protoc makes up for a proto3 `optional` counts."""
        return self._declared_oneofs[int(scalar(field.node, "oneof_index"))] if "oneof_index" in field.node else ""

    def _symbol(self, name: str) -> str:
        return f"{self._message.full_name}.{name}"


def _stored_type(field: Field) -> str:
    is_pointer = field.has_presence and field.kind not in ("bytes", "message")
    return f"*{field_type(field, SCALARS)}" if is_pointer else field_type(field, SCALARS)
