"""Finds options by the names that the config uses for them.

Such a name is the option's full name, which may be followed by a dotted path to a field inside its value.
"""

from collections.abc import Collection, Iterator
from typing import Any

from apigold.base.text_tree import Node, children


def values_at(options: Node, name: str) -> list[Any]:
    """Return every value that the named option, or the named field inside an option, has."""
    found = []
    for key, values in options.items():
        if name == plain_name(key):
            found += values
        for rest in paths_inside(key, [name]):
            found += [value for inner in children(options, key) for value in values_at(inner, rest)]
    return found


def without_options(options: Node, names: Collection[str]) -> Node:
    """Return the options without the named ones. An option whose value becomes an empty message is dropped too."""
    if not names:
        return options
    kept = {}
    for key, values in options.items():
        if plain_name(key) in names:
            continue
        if inner_names := list(paths_inside(key, names)):
            rest = (without_options(value, inner_names) if isinstance(value, dict) else value for value in values)
            values = [value for value in rest if value]
        if values:
            kept[key] = values
    return kept


def plain_name(key: str) -> str:
    """Return an option's name without the brackets that text format puts around a custom option."""
    return key.strip("[]")


def paths_inside(key: str, names: Collection[str]) -> Iterator[str]:
    """Yield the paths that point into the option `key`: for `[a.b]`, the name `a.b.c` gives `c`."""
    prefix = f"{plain_name(key)}."
    return (name.removeprefix(prefix) for name in names if name.startswith(prefix))
