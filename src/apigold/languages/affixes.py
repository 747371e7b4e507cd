"""Finds the words that generators add to a schema's names, by running the models on a sample schema.

Every name in the sample contains `zq`, so any other word in a generated identifier comes from the generator.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from types import SimpleNamespace
from typing import cast

from apigold.base.record import Record
from apigold.base.text_tree import Node, quote
from apigold.languages.go.model import VALIDATE_PROTO
from apigold.languages.scope import Model, Name
from apigold.languages.unit import Unit
from apigold.schema.build import build_file, build_guarded, build_message
from apigold.schema.index import Schema

_MARK, _MESSAGE = "zq", "Zq"
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"


class Affixes(Record):
    """The generators' own words, in lower case."""

    of_members: frozenset[str]  # Words put around the name of a field, oneof or nested type: `get`, `count`.
    of_types: frozenset[str]  # Words put around the name of a top-level type, service or file: `builder`, `grpc`.
    taken_names: frozenset[str]  # Names that would clash with a member that every generated message or enum has.


def words_of(name: str) -> list[str]:
    """Split a name in any case style into lower-case words, without its digits and underscores."""
    return [word.lower() for word in re.findall(_WORD, name)]


def affixes_of(models: Iterable[Model]) -> Affixes:
    of_members, of_types, fixed = set[str](), set[str](), set[str]()
    for model, unit in product(models, list(_samples())):
        shared = [name for scope in model.top_level(unit) for name in scope.names]
        own = [name for declared in unit.declarations for s in model.scopes_of(declared, unit) for name in s.names]
        of_types |= _added_words(name for name in shared if not name.symbol.startswith(f"{_MESSAGE}."))
        of_members |= _added_words(name for name in shared + own if name.symbol.startswith(f"{_MESSAGE}."))
        fixed |= {name.text.lower().replace("_", "") for name in own if _MARK not in name.text.lower()}
    # Strip accessor prefixes too, since a field `default_instance` would clash with `getDefaultInstance`.
    # `value` stays allowed: Java only uses it inside enums, whose conventional members are in upper case.
    taken = {name.removeprefix(prefix) for name in fixed - {"value"} for prefix in ("", *of_members)}
    return Affixes(frozenset(of_members), frozenset(of_types), frozenset(taken))


def _added_words(names: Iterable[Name]) -> set[str]:
    identifiers = {name.text for name in names if _MARK in name.text.lower() and name.text.isidentifier()}
    return {word for identifier in identifiers for word in words_of(identifier) if _MARK not in word}


def _samples() -> Iterator[Unit]:
    """Yield the sample file under the oldest and the newest syntax, which between them give every kind of accessor."""
    no_types = cast(
        Schema, SimpleNamespace(enum=lambda name: None, message=lambda name: None, build_guarded=build_guarded)
    )
    call = _node("ZqZq", input_type=quote(".Zq"), output_type=quote(".Zq"))
    node: Node = {"message": [quote(_MESSAGE)], "enum_type": [_enum("Zqe")], "service": [_node("Zqs", method=call)]}
    node["import"] = [quote(VALIDATE_PROTO)]
    for syntax in ("proto2", "EDITION_2024"):
        file = build_file("zq.proto", _node("zq", syntax=quote(syntax), extension=_extension("zqx")) | node)
        message = build_message(_MESSAGE, _sample_message(), file, file.features, imported=False)
        yield Unit(file, no_types, [message], ("Zqe", "Zqs"))


def _sample_message() -> Node:
    """Return a message with a singular, a repeated, a map and a oneof field of each kind, and with nested types."""
    fields, nested = [_field("_zq", "INT32", default_value=quote("1"))], [_node("Zqn")]
    for kind in ("INT32", "STRING", "BYTES", "ENUM", "MESSAGE"):
        name = f"zq{kind[0].lower()}"
        entry = _node(f"{name.title()}mEntry", options={"map_entry": ["true"]})
        nested.append(entry | {"field": [_field("key", "STRING"), _field("value", kind)]})
        fields += [
            _field(f"{name}s", kind),
            _field(f"{name}r", kind, label="LABEL_REPEATED"),
            _field(f"{name}m", "MESSAGE", label="LABEL_REPEATED", type_name=quote(f".Zq.{name.title()}mEntry")),
            _field(f"{name}o", kind, oneof_index="0"),
        ]
    extension_range = {"start": ["100"], "end": ["200"]}
    message = _node(_MESSAGE, oneof_decl=_node("zqo"), enum_type=_enum("Zqi"), extension_range=extension_range)
    return message | {"field": fields, "nested_type": nested, "extension": [_extension("zqy")]}


def _field(name: str, kind: str, **members: str) -> Node:
    return _node(name, number="1", type=f"TYPE_{kind}", **members)


def _extension(name: str) -> Node:
    return _field(name, "INT32", extendee=quote(".Zq"))


def _enum(name: str) -> Node:
    return _node(name, value=_node("ZQV", number="0"))


def _node(name: str, **members: object) -> Node:
    return {key: [value] for key, value in {"name": quote(name), **members}.items()}
