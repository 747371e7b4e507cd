"""What a language's model is: functions from declarations to scopes of names."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from apigold.languages.unit import Unit
from apigold.schema.model import Enum, Field, Message, Method, Service


class Name(NamedTuple):
    """One generated identifier. Two of one text clash, unless each has a signature and the two differ."""

    text: str
    symbol: str  # The full name of the element that it is generated for, or the import name of the file.
    signature: str = ""  # A method's parameters, or the kind of thing where each kind has names of its own.
    type: str = ""  # What callers get from it. A message or enum is spelled `.` and its full name.
    cause: str = ""  # The element that made the generator depart from the usual name.
    is_public: bool = True  # If it is not, nobody misses it, but it can still clash.
    kept_by: str = ""  # The setting that it depends on.


class Scope(NamedTuple):
    """A class, enum, module or package.

    It is known by its `owner` (a full name or an import name) and `part`, and so can be followed through a rename. A
    package has no owner, and several files may add to it.
    """

    owner: str
    part: str
    label: str  # What the language calls it.
    names: list[Name]


def _nothing_is_refused(name: Name) -> str:
    return ""


class Model(NamedTuple):
    """`top_level` gives the scopes that a file's declarations share; the next three give each one's own."""

    language: str
    separator: str
    top_level: Callable[[Unit], Iterable[Scope]]
    message: Callable[[Message, Unit], Iterable[Scope]]
    enum: Callable[[Enum, Unit], Iterable[Scope]]
    service: Callable[[Service, Unit], Iterable[Scope]]
    refusal: Callable[[Name], str] = _nothing_is_refused  # Why the language cannot have this name at all.


def private(text: str, symbol: str, signature: str = "") -> Name:
    return Name(text, symbol, signature, is_public=False)


def scalar_types(
    int32: str, uint32: str, int64: str, uint64: str, float32: str, float64: str, text: str = "string"
) -> dict[str, str]:
    """A language's type for each scalar. No language tells the encodings of an integer apart."""
    return {
        **dict.fromkeys(("int32", "sint32", "sfixed32"), int32),
        **dict.fromkeys(("uint32", "fixed32"), uint32),
        **dict.fromkeys(("int64", "sint64", "sfixed64"), int64),
        **dict.fromkeys(("uint64", "fixed64"), uint64),
        "float": float32,
        "double": float64,
        "bool": "bool",
        "string": text,
        "bytes": "bytes",
    }


def element_type(field: Field, scalars: Mapping[str, str]) -> str:
    return scalars.get(field.kind) or f".{field.type_name}"


def field_type(field: Field, scalars: Mapping[str, str]) -> str:
    if field.entry:
        return f"map<{element_type(field.key, scalars)}, {element_type(field.value, scalars)}>"
    return f"list<{element_type(field, scalars)}>" if field.repeated else element_type(field, scalars)


def method_type(method: Method) -> str:
    request = f"stream .{method.request}" if method.streams_requests else f".{method.request}"
    response = f"stream .{method.response}" if method.streams_responses else f".{method.response}"
    return f"({request}) returns ({response})"
