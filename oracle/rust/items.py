"""Parses the public items of prost's output, after rustc has expanded the macros that add the accessors."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from oracle.braces import Declared

_STRINGS_AND_COMMENTS = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*', re.S)
_ATTRIBUTES = re.compile(r"#!?\[[^\]]*\]")
_NAME = r"(?:r#)?\w+"
# A call of each method that a message gets from a trait. `value` is the message, and `Self` its type.
TRAIT_CALLS = {
    "clone": "let _: Self = value.clone();",
    "default": "let _: Self = Self::default();",
    "clear": "let _: fn(&mut Self) = Self::clear;",
    "decode": 'let _ = Self::decode(&b""[..]).unwrap();',
    "merge": 'value.merge(&b""[..]).unwrap();',
    "encode": "value.encode(&mut ::std::vec::Vec::<u8>::new()).unwrap();",
    "encode_to_vec": "let _: fn(&Self) -> ::std::vec::Vec<u8> = Self::encode_to_vec;",
    "encoded_len": "let _: usize = value.encoded_len();",
}


class Item(NamedTuple):
    """A struct or enum. Each member maps to its type as Rust spells it, which is "" for a variant without data."""

    module: tuple[str, ...]
    name: str
    is_struct: bool
    members: dict[str, str]
    methods: dict[str, str]


def items_in(source: str) -> list[Item]:
    text = _ATTRIBUTES.sub(" ", _STRINGS_AND_COMMENTS.sub(" ", source))
    return list(_module(" ".join(text.split()), ()))


def declarations(item: Item) -> Iterator[Declared]:
    """Yield an item and its members in the form that the readers of the other languages use."""
    scope = (*item.module, item.name)
    yield Declared(item.module, item.name, "type", True, "")
    yield from (Declared(scope, name, "value", True, held) for name, held in item.members.items())
    yield from (Declared(scope, name, "()", True, signature) for name, signature in item.methods.items())
    for name in TRAIT_CALLS if item.is_struct else ():
        yield Declared(scope, f"{name} (only through its trait)" if name in item.methods else name, "trait", True, "")


def _module(text: str, path: tuple[str, ...]) -> Iterator[Item]:
    found: dict[str, Item] = {}
    for head, body in _blocks(text):
        if module := re.search(rf"pub mod ({_NAME})$", head):
            yield from _module(body, (*path, module[1]))
        elif declared := re.search(r"pub (struct|enum) (\w+)$", head):
            is_struct = declared[1] == "struct"
            found[declared[2]] = Item(path, declared[2], is_struct, _fields(body) if is_struct else _variants(body), {})
        elif (owner := re.search(r"impl (\w+)$", head)) and found[owner[1]].is_struct:
            # Enums have methods too, but always the same ones.
            found[owner[1]].methods.update(_method(signature) for signature, _ in _blocks(body))
    yield from found.values()


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Yield the text before and inside each outermost pair of braces."""
    depth = start = opening = 0
    for brace in re.finditer(r"[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if brace[0] == "{" and depth == 1:
            opening = brace.start()
        elif depth == 0:
            yield text[start:opening].strip(), text[opening + 1 : brace.start()]
            start = brace.end()


def _fields(body: str) -> dict[str, str]:
    return dict(re.findall(rf"pub ({_NAME}): (.+?),\s*(?=pub |$)", body))


def _variants(body: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)(?:\(([^,]+)\)| = -?\d+),", body))


def _method(signature: str) -> tuple[str, str]:
    """Return a method's name, and its type as a function pointer."""
    name, rest = re.search(rf"pub fn ({_NAME})(.+)", signature).groups()
    return name, "fn" + re.sub(r"\bself\b", "Self", re.sub(r"\b\w+: (?!:)", "", rest))
