"""The elements of a schema. Each keeps its parsed golden text in `node`, for details that have no attribute."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from apigold.base.full_names import parent_of, qualified
from apigold.base.intervals import Intervals
from apigold.base.text_tree import Node, child, scalar
from apigold.schema.features import Features

MAX_FIELD_NUMBER = 2**29 - 1
MAX_ENUM_NUMBER = 2**31 - 1
_INTEGERS = (kind + bits for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in ("32", "64"))
SCALARS = ("bool", "string", "bytes", "float", "double", *_INTEGERS)


class File(NamedTuple):
    """A .proto file. `name` is its import name, or empty if no golden says which file a type is in."""

    name: str
    package: str
    syntax: str
    features: Features
    node: Node
    managed_options: tuple[str, ...] = ()  # The options whose values come from buf's managed mode.
    # Managed mode's `jstype` values, each after a field's full name, or "" for every field. The last match wins, and
    # an empty value leaves the field alone.
    managed_jstypes: tuple[tuple[str, str], ...] = ()

    @property
    def options(self) -> Node:
        return child(self.node, "options")


class Field(NamedTuple):
    """A field or an extension.

    `kind` is the name of a scalar type, or `message` or `enum`. A map is a repeated field whose `entry` is the message
    that holds a key and a value. `owner` is the message that has the field, or that the extension extends.
    """

    name: str
    full_name: str
    number: int
    owner: str
    is_extension: bool
    kind: str
    type_name: str
    entry: "Message | None"
    repeated: bool
    required: bool
    has_presence: bool
    packed: bool
    delimited: bool
    verifies_utf8: bool
    default: str | None
    json_name: str
    oneof: str | None
    file: File
    features: Features
    node: Node

    @property
    def options(self) -> Node:
        return child(self.node, "options")

    @property
    def key(self) -> "Field":
        assert self.entry
        return self.entry.fields[0]

    @property
    def value(self) -> "Field":
        """Return the value field of a map, or the field itself if it is not a map."""
        return self.entry.fields[1] if self.entry else self

    @property
    def json_keys(self) -> tuple[str, ...]:
        """Return the keys under which a JSON parser accepts this field."""
        return (self.json_name,) if self.is_extension else (self.json_name, self.name)


@dataclass(frozen=True, eq=False, repr=False)
class Message:
    """A message. `extensions` are those declared inside it, and `nested` has the full names of its nested types.

    An `imported` message comes from a file that apigold does not guard, so its nested types are not listed.
    """

    full_name: str
    file: File
    imported: bool
    features: Features
    node: Node
    reserved: Intervals = ()
    reserved_names: frozenset[str] = frozenset()
    fields: tuple[Field, ...] = ()
    extensions: tuple[Field, ...] = ()
    extension_ranges: Intervals = ()
    nested: tuple[str, ...] = ()

    @cached_property
    def by_number(self) -> Mapping[int, Field]:
        return {field.number: field for field in self.fields}

    @cached_property
    def by_name(self) -> Mapping[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def by_json_key(self) -> Mapping[str, Field]:
        return {key: field for field in self.fields for key in field.json_keys}

    @cached_property
    def oneof_sizes(self) -> Mapping[str, int]:
        return Counter(field.oneof for field in self.fields if field.oneof)

    @cached_property
    def required_fields(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if field.required)


class EnumValue(NamedTuple):
    name: str
    full_name: str
    number: int
    node: Node


@dataclass(frozen=True, eq=False, repr=False)
class Enum:
    full_name: str
    file: File
    imported: bool
    features: Features
    node: Node
    reserved: Intervals
    reserved_names: frozenset[str]
    values: tuple[EnumValue, ...]
    closed: bool

    @cached_property
    def by_name(self) -> Mapping[str, EnumValue]:
        return {value.name: value for value in self.values}

    @cached_property
    def names_at(self) -> Mapping[int, list[str]]:
        """Map each number to its names. If it has aliases, JSON and text format are written with the first name."""
        names: dict[int, list[str]] = {}
        for value in self.values:
            names.setdefault(value.number, []).append(value.name)
        return names

    @cached_property
    def highest_number(self) -> int:
        return max(self.names_at)


Type = Message | Enum


def is_deprecated(declared: Node) -> bool:
    return scalar(child(declared, "options"), "deprecated") == "true"


class Method(NamedTuple):
    name: str
    full_name: str
    request: str
    response: str
    streams_requests: bool
    streams_responses: bool
    node: Node

    @property
    def types(self) -> tuple[str, ...]:
        """Return the full names of the request and response, and of a long-running operation's result and metadata."""
        operation = child(child(self.node, "options"), "[google.longrunning.operation_info]")
        named = filter(None, (scalar(operation, member) for member in ("response_type", "metadata_type")))
        package = parent_of(parent_of(self.full_name))
        return self.request, self.response, *(n.lstrip(".") if "." in n else qualified(package, n) for n in named)

    @property
    def idempotency(self) -> str:
        return scalar(child(self.node, "options"), "idempotency_level", "IDEMPOTENCY_UNKNOWN")


class Service(NamedTuple):
    full_name: str
    methods: Mapping[str, Method]
    file: File
    node: Node
