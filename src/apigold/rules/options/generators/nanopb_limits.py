"""The limits that nanopb's options put on a field. Its C structs have fixed sizes, and refuse what does not fit."""

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from apigold.base.option_paths import leaving_out
from apigold.base.text_tree import Node, child, scalar, scalars
from apigold.contracts.validation.constraints import Case, Constraint, Each, Length, Within
from apigold.contracts.validation.domains import domain_of
from apigold.contracts.validation.reading import FieldRules
from apigold.schema.index import Schema
from apigold.schema.model import Field, Message

OF_FIELD, _OF_MESSAGE, _OF_FILE, _LINES = "[nanopb]", "[nanopb_msgopt]", "[nanopb_fileopt]", "[nanopb_options_file]"
FILE_KEYS = (_OF_FILE, _LINES)
_RESIZABLE = ("int32", "int64", "sint32", "sint64", "uint32", "uint64")
# In an .options file, an enum's value may be a number, and a flag has several spellings.
_TYPES = {
    "0": "FT_DEFAULT",
    "1": "FT_CALLBACK",
    "2": "FT_STATIC",
    "3": "FT_IGNORE",
    "4": "FT_POINTER",
    "5": "FT_INLINE",
}
_TRUE = ("true", "True", "t", "1")


def has_options(message: Message) -> bool:
    nodes = (message.file.node, message.node, *message.node.get("field", ()))
    return any(key.startswith("[nanopb") for node in nodes for options in node.get("options", ()) for key in options)


def limits_of(message: Message, field: Field, schema: Schema, overruled: Collection[str]) -> FieldRules:
    domain, options = domain_of(field, schema), _judged_options(message, field, overruled)
    limits = []
    if _has_storage(field, options):
        limits = list(_limits_of_value(field, options))
        if field.repeated:
            limits = [Constraint(limit.rule, Each(limit, domain.parts[0].zero)) for limit in limits]
            limits += _limits_of_count(field, options)
    if field.entry and _has_storage(field, options):
        for part, member in enumerate(field.entry.fields):
            if _has_storage(member, inner := _judged_options(field.entry, member, overruled)):
                found = _limits_of_value(member, inner)
                limits += [Constraint(f"{member.name} {c.rule}", Each(c, domain.parts[part].zero, part)) for c in found]
    return FieldRules(field, domain, domain.zero, tuple(limits))


def options_of(message: Message, field: Field) -> Node:
    """As nanopb merges them: from the file inwards, and at each level the .options file before what is inline."""
    file, merged = message.file, Node()
    levels = (
        (file.name, child(file.options, _OF_FILE)),
        (message.full_name, child(message.node, "options", _OF_MESSAGE)),
        (field.full_name, child(field.options, OF_FIELD)),
    )
    lines = _parsed(tuple(file.options.get(_LINES, ())))
    for name, inline in levels:
        for pattern, options in lines:
            if fnmatchcase(name, pattern):
                merged |= options
        merged |= inline
    return merged


@lru_cache(maxsize=16)
def _parsed(quoted_lines: tuple[str, ...]) -> list[tuple[str, Node]]:
    lines = (line.partition(" ") for line in scalars({_LINES: list(quoted_lines)}, _LINES))
    setting = r"""(\w+)\s*:\s*("[^"]*"|'[^']*'|[-\w]+)"""
    return [(pattern, {key: [value] for key, value in re.findall(setting, rest)}) for pattern, _, rest in lines]


def _size(options: Node, key: str) -> int | None:
    found = re.fullmatch(r"(?:IS_)?([1-9][0-9]{0,9}|0|0[xX][0-9a-fA-F]{1,8})", scalar(options, key))
    return int(found[1], 0) if found else None


def _max_size(field: Field, options: Node) -> int | None:
    """For a string, it counts the terminating zero."""
    if field.kind == "string" and (length := _size(options, "max_length")) is not None:
        return length + 1
    return _size(options, "max_size")


def _allocation(field: Field, options: Node) -> str:
    """By default a field is static if all its sizes are known."""
    chosen, fallback = scalar(options, "type", "FT_DEFAULT"), scalar(options, "fallback_type", "FT_CALLBACK")
    if _TYPES.get(chosen, chosen) != "FT_DEFAULT":
        return _TYPES.get(chosen, chosen)
    lacks_size = field.kind in ("string", "bytes") and _max_size(field, options) is None
    lacks_count = field.repeated and _size(options, "max_count") is None
    return _TYPES.get(fallback, fallback) if lacks_size or lacks_count else "FT_STATIC"


def is_ignored(message: Message, field: Field, overruled: Collection[str]) -> bool:
    """Whether the field is left out of the generated code."""
    return _allocation(field, _judged_options(message, field, overruled)) == "FT_IGNORE"


def _judged_options(message: Message, field: Field, overruled: Collection[str]) -> Node:
    return child(leaving_out({OF_FIELD: [options_of(message, field)]}, overruled), OF_FIELD)


def _has_storage(field: Field, options: Node) -> bool:
    return _allocation(field, options) not in ("FT_CALLBACK", "FT_IGNORE")


def _limits_of_value(field: Field, options: Node) -> Iterator[Constraint]:
    allocation, size, bits = _allocation(field, options), _max_size(field, options), _size(options, "int_size")
    is_fixed = scalar(options, "fixed_length") in _TRUE or allocation == "FT_INLINE"
    if field.kind == "bytes" and size is not None and is_fixed:  # An empty one is read as all zeros.
        yield Constraint(f"max_size {size} with fixed_length", Length(((size, size),)), Case.OTHER)
    elif field.kind in ("string", "bytes") and size is not None and allocation != "FT_POINTER":
        is_string = field.kind == "string"
        yield Constraint(f"max_size {size}", Length(((0, size - 1 if is_string else size),), in_utf8=is_string))
    elif field.kind in _RESIZABLE and bits in (8, 16, 32, 64):
        span = (0, 2**bits - 1) if field.kind.startswith("u") else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        yield Constraint(f"int_size IS_{bits}", Within((span,)))


def _limits_of_count(field: Field, options: Node) -> Iterator[Constraint]:
    if (count := _size(options, "max_count")) is None:
        return
    if scalar(options, "fixed_count") in _TRUE:
        yield Constraint(f"max_count {count} with fixed_count", Length(((count, count),)))
    elif _allocation(field, options) != "FT_POINTER":
        yield Constraint(f"max_count {count}", Length(((0, count),)))
