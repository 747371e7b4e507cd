"""Writes Rust code that uses everything in a package's generated code, in the way that it was before an edit."""

import re
from collections.abc import Callable, Iterator
from itertools import count

from oracle.rust.items import TRAIT_CALLS, Item


def ordinary_caller(items: list[Item]) -> str:
    """Return code that uses every field, variant and method with its exact type, and so survives any addition."""
    return _caller(items, _ordinary_uses)


def exhaustive_caller(items: list[Item]) -> str:
    """Return code that builds every struct by literal, and matches every enum without a wildcard."""
    return _caller(items, _exhaustive_uses)


def _ordinary_uses(item: Item) -> Iterator[str]:
    for name, held in item.members.items():
        if item.is_struct:
            yield f"let _: &{held} = &value.{name};"
        else:
            yield f"let _: {f'fn({held}) -> ' if held else ''}Self = Self::{name};"
    yield from (f"let _: {signature} = Self::{name};" for name, signature in item.methods.items())
    yield from (call for name, call in TRAIT_CALLS.items() if item.is_struct and name not in item.methods)


def _exhaustive_uses(item: Item) -> Iterator[str]:
    if item.is_struct:
        yield f"let _ = Self {{ {', '.join(f'{name}: todo!()' for name in item.members)} }};"
    else:
        yield f"match value {{ {' '.join(f'Self::{name} {{ .. }} => (),' for name in item.members)} }}"


def _caller(items: list[Item], uses: Callable[[Item], Iterator[str]]) -> str:
    lines, numbers = ["use prost::Message as _;"], count()
    for item in items:
        own = "::".join(["generated", *item.module, item.name])
        body = re.sub(r"\bSelf\b", own, "\n    ".join(uses(item._replace(**_with_absolute_paths(item)))))
        lines.append(f"fn use_{next(numbers)}(mut value: {own}) {{\n    {body}\n}}")
    return "\n".join(lines)


def _with_absolute_paths(item: Item) -> dict[str, dict[str, str]]:
    """Return an item's members and methods, with generated types spelled from the root of the crate."""

    def absolute(path: re.Match[str]) -> str:
        steps = path[0].split("::")
        up = steps.count("super")
        return "::".join(["generated", *item.module[: len(item.module) - up], *steps[up:]])

    relative_type = re.compile(r"(?<![\w:#])(?!Self\b)(?:(?:r#)?\w+::)*[A-Z]\w*")
    return {
        part: {name: relative_type.sub(absolute, text) for name, text in getattr(item, part).items()}
        for part in ("members", "methods")
    }
