"""Telling, without running a model, that an edit only adds names that nothing can meet. Most edits do.

Generators build identifiers by putting fixed words around a name. So in conventional spelling, two names can only meet
if they are alike once those words are dropped. A doubtful edit goes to the models, and the oracle checks the rest.
"""

import posixpath
import re
from collections import Counter
from functools import cache, cached_property, lru_cache

from apigold.base.full_names import parent_of, scope_chain, simple_name
from apigold.base.text_tree import Node, child, children, scalar
from apigold.languages.models import MODELS
from apigold.languages.scope import Name
from apigold.languages.typescript import can_lose_prefix
from apigold.languages.unit import Unit
from apigold.languages.words import pascal_case, stem, without_enum_prefix
from apigold.rules.languages.impact.differences import own_scopes
from apigold.schema import build
from apigold.schema.index import Schema
from apigold.schema.model import Enum, Field, Message, Type

_AROUND_MEMBERS = frozenset(
    """get set has clear add all mutable release allocated contains merge put remove which unsafe arena x count list
    size value bytes builder or map case field number default throw oneof not entry holder converter if absent
    schema""".split()  # noqa: SIM905
)
_AROUND_TYPES = frozenset(
    """or builder schema client server new unimplemented unsafe register grpc reflection extensions outer class proto
    stub servicer""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TYPE_NAME, _VALUE_NAME = r"[A-Z][A-Z0-9]*[a-z][A-Za-z0-9]*", r"[A-Z][A-Z0-9_]*"
_IS_TYPE_NAME, _IS_VALUE_NAME = re.compile(_TYPE_NAME).fullmatch, re.compile(_VALUE_NAME).fullmatch
_IS_TYPE_OR_VALUE_NAME = re.compile(f"{_TYPE_NAME}|{_VALUE_NAME}").fullmatch
_IS_FIELD_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*").fullmatch


class Screen:
    def __init__(self, schema: Schema) -> None:
        """`schema` is the new version."""
        self._schema = schema
        self._cores: dict[tuple[str, str], Counter[str]] = {}

    def passes(self, old: Type | None, new: Type) -> bool:
        if old and not _has_same_settings(old, new):
            return False
        if isinstance(new, Enum):
            if not _has_ordinary_values(old if isinstance(old, Enum) else None, new):
                return False
        elif not _has_ordinary_members(old if isinstance(old, Message) else None, new):
            return False
        return (old is not None or self._has_ordinary_name(new)) and not self._is_near_odd_names(new)

    def _has_ordinary_name(self, new: Type) -> bool:
        """A nested type's is also judged among its parent's members."""
        name, file = simple_name(new.full_name), new.file
        usual = pascal_case(stem(file))
        pinned = scalar(file.options, "java_outer_classname")
        outer_classes = (pinned,) if pinned else (usual, f"{usual}OuterClass", f"{usual}Proto")
        if not _IS_TYPE_NAME(name) or name in outer_classes:
            return False
        if parent_of(new.full_name) != file.package:
            return True
        alike = 2 if name == usual else 1  # Itself, and the file that is named after it.
        places = (("package", file.package), ("folder", posixpath.dirname(file.name)))
        return all(self._cores_in(place)[_core(name, _AROUND_TYPES)] <= alike for place in places)

    def _is_near_odd_names(self, new: Type) -> bool:
        """Nested names are joined by underscores, so `Order_Item` can meet what is declared far from it."""
        for message in filter(None, map(self._schema.message, scope_chain(new.full_name))):
            if not all(map(_IS_TYPE_NAME, map(simple_name, (message.full_name, *message.nested)))):
                return True
            if not all(map(_IS_VALUE_NAME, _nested_values(message))):
                return True
        places = (("package", new.file.package), ("folder", posixpath.dirname(new.file.name)))
        return not _IS_TYPE_NAME(simple_name(new.full_name)) or any(self._cores_in(place)["_"] for place in places)

    def _cores_in(self, place: tuple[str, str]) -> Counter[str]:
        """Of the top-level names and the files in a package or folder. Odd names count as `_` too."""
        if place not in self._cores:
            cores = self._cores[place] = Counter[str]()
            for file, names in self._outlines.get(place, ()):
                cores.update(_core(name, _AROUND_TYPES) for name in (*names, posixpath.basename(file)))
                cores["_"] += not all(map(_IS_TYPE_OR_VALUE_NAME, names))
        return self._cores[place]

    @cached_property
    def _outlines(self) -> dict[tuple[str, str], list[tuple[str, list[str]]]]:
        by_place: dict[tuple[str, str], list[tuple[str, list[str]]]] = {}
        for file, package, names in self._schema.outlines():
            for place in (("package", package), ("folder", file.rpartition("/")[0])):
                by_place.setdefault(place, []).append((file, list(names)))
        return by_place


@lru_cache(maxsize=1 << 16)
def _core(name: str, dropped: frozenset[str] = _AROUND_MEMBERS) -> str:
    return "".join([word for word in map(str.lower, _WORD.findall(name)) if word not in dropped])


def _has_same_settings(old: Type, new: Type) -> bool:
    was, now = ((t.full_name, t.features, t.file.name, t.file.options) for t in (old, new))
    return was == now and all(
        scalar(child(old.node, "options"), option) == scalar(child(new.node, "options"), option)
        for option in ("no_standard_descriptor_accessor", "deprecated_legacy_json_field_conflicts")
    )


def _has_ordinary_values(old: Enum | None, new: Enum) -> bool:
    name, known = simple_name(new.full_name), old.by_name if old else {}
    if old and [value for value in new.values if value.name in known] != list(old.values):
        return False
    added = [value.name for value in new.values if value.name not in known]
    if (
        old
        and all(can_lose_prefix(value, name) for value in known)
        and not all(can_lose_prefix(v, name) for v in added)
    ):
        return False
    if not all(_IS_VALUE_NAME(value) and not _is_fixed(value) for value in added):
        return False
    # Digits and most words tell values apart, since only `_VALUE` is ever put after one.
    cores = [
        re.sub(r"(VALUE)+$", "", without_enum_prefix(value.name, name).upper().replace("_", "")) for value in new.values
    ]
    return len(set(cores)) == len(cores)


def _has_ordinary_members(old: Message | None, new: Message) -> bool:
    known, members = set(_members(old)) if old else set(), _members(new)
    if old and [_shape(field) for field in new.fields if field.name in known] != list(map(_shape, old.fields)):
        return False
    if not known.issubset(members) or new.extensions or (old and old.extensions):
        return False
    if old and old.extension_ranges != new.extension_ranges:
        return False
    if not (added := [name for name in members if name not in known]):
        return True
    fields = [field for field in new.fields if field.name not in known]
    if not all(_IS_FIELD_NAME(field.name) and _IS_FIELD_NAME(field.oneof or "a") for field in fields):
        return False
    if any(map(_is_fixed, added)) or len({field.json_name for field in new.fields}) < len(new.fields):
        return False
    # A field is often named after its nested type. Only in a oneof does it have a type of its own.
    types_of_fields = {pascal_case(field.name) for field in new.fields if not field.oneof}
    cores = Counter(_core(name) for name in members if name not in types_of_fields)
    own = simple_name(new.full_name)
    if not set(new.full_name.split(".")).isdisjoint(added) or (old is None and _is_fixed(own)):
        return False
    return all(cores[_core(name)] <= 1 and _core(name) != _core(own) for name in added)


def _members(message: Message) -> list[str]:
    oneofs = dict.fromkeys(field.oneof for field in message.fields if field.oneof)
    return [
        *(field.name for field in message.fields),
        *oneofs,
        *map(simple_name, message.nested),
        *_nested_values(message),
    ]


def _nested_values(message: Message) -> list[str]:
    return [scalar(value, "name") for enum in children(message.node, "enum_type") for value in children(enum, "value")]


def _shape(field: Field) -> tuple[object, ...]:
    """All that the models read of it."""
    options = field.options.get("ctype"), field.options.get("jstype")
    parts = (field.key.kind, field.value.kind, field.value.type_name) if field.entry else ()
    named = field.name, field.number, field.json_name, field.oneof, field.default
    return (
        *named,
        field.kind,
        field.type_name,
        field.repeated,
        field.has_presence,
        field.delimited,
        field.features,
        options,
        parts,
    )


@lru_cache(maxsize=1 << 16)
def _is_fixed(name: str) -> bool:
    """Whether a language keeps the name, or gives it to every message or enum."""
    if any(model.refusal(Name(name, "", "()")) for model in MODELS):
        return True
    folded = name.lower().replace("_", "")
    return any(verb + folded in _fixed_names() for verb in ("", "get", "set", "has", "clear", "merge"))


@cache
def _fixed_names() -> set[str]:
    file = build.build_file("a.proto", {})
    node: Node = {"extension_range": [{"start": ["1"], "end": ["2"]}], "nested_type": [{"name": ['"A"']}]}
    open_enum: Node = {
        "value": [{"name": ['"A"'], "number": ["0"]}],
        "options": [{"features": [{"enum_type": ["OPEN"]}]}],
    }
    samples: list[Type] = [
        build.build_message("A", node, file, file.features, imported=False),
        build.build_enum("A", open_enum, file, file.features, False),
    ]
    unit = Unit(file, None, [], ())  # type: ignore[arg-type]  # With no fields, no type is looked up.
    scopes = (scope for model in MODELS for sample in samples for scope in own_scopes(model, sample, unit))
    return {name.text.lower().replace("_", "") for scope in scopes for name in scope.names} - {"value"} | {"extensions"}
