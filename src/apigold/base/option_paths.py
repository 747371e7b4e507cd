"""Finding an option by the name that the config gives it: its full name, and then perhaps a dotted path inside it."""

from collections.abc import Collection, Iterator
from typing import Any

from apigold.base.text_tree import Node, children


def values_at(options: Node, name: str) -> list[Any]:
    found = []
    for key, values in options.items():
        if name == plain_name(key):
            found += values
        for rest in names_inside(key, [name]):
            found += [value for inner in children(options, key) for value in values_at(inner, rest)]
    return found


def leaving_out(options: Node, names: Collection[str]) -> Node:
    """The options without those that are named. A message that this leaves empty goes too."""
    if not names:
        return options
    kept = {}
    for key, values in options.items():
        if plain_name(key) in names:
            continue
        if inner_names := list(names_inside(key, names)):
            rest = (leaving_out(value, inner_names) if isinstance(value, dict) else value for value in values)
            values = [value for value in rest if value]
        if values:
            kept[key] = values
    return kept


def plain_name(key: str) -> str:
    return key.strip("[]")


def names_inside(key: str, names: Collection[str]) -> Iterator[str]:
    """What follows this option's name, in each of the names that go on from it."""
    prefix = f"{plain_name(key)}."
    return (name.removeprefix(prefix) for name in names if name.startswith(prefix))
