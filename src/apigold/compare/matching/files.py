"""Detects moved files and renamed packages, so that each is reported once and not as many removals and additions."""

import posixpath
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from apigold.base.full_names import qualified, simple_name
from apigold.schema.index import Schema
from apigold.schema.model import File
from apigold.store.golden_format import declared_in

Item = TypeVar("Item")


def pair_files(
    old: Mapping[str, File], new: Mapping[str, File], old_schema: Schema, new_schema: Schema
) -> dict[str, str]:
    """Map each old file's import name to its new one, leaving out the files that were removed."""
    pairs = {name: name for name in old if name in new}
    gone = [file for name, file in old.items() if name not in new]
    fresh = {name: file for name, file in new.items() if name not in old}
    homes = {symbol: name for name, file in fresh.items() for symbol in declared_in(file.node)}
    for file in gone:
        symbols = declared_in(file.node)
        for name, shared in Counter(homes[symbol] for symbol in symbols if symbol in homes).most_common(1):
            if name in fresh and 2 * shared >= len(symbols):
                same_base_name = posixpath.basename(name) == posixpath.basename(file.name)
                if same_base_name or 2 * shared > len(declared_in(fresh[name].node)):
                    pairs[file.name] = fresh.pop(name).name

    def contents(file: File, other_side: Schema) -> Hashable:
        symbols = declared_in(file.node)
        if any(other_side.file_declaring(symbol) for symbol in symbols):
            return file.name, id(other_side)
        return posixpath.basename(file.name), frozenset(map(simple_name, symbols))

    rest = [file for file in gone if file.name not in pairs]
    moved = unique_pairs(rest, fresh.values(), lambda f: contents(f, new_schema), lambda f: contents(f, old_schema))
    # Accept a move to another package only if at least half of the old package's unmatched files went to that package.
    left, arrived = Counter(file.package for file in rest), Counter((was.package, now.package) for was, now in moved)
    return pairs | {
        was.name: now.name
        for was, now in moved
        if was.package == now.package or 2 * arrived[was.package, now.package] >= left[was.package]
    }


def match_packages(
    file_pairs: Iterable[tuple[File, File]], old_schema: Schema, new_schema: Schema
) -> tuple[dict[tuple[str, str], list[tuple[File, File]]], dict[str, str]]:
    """Return the files that changed package, keyed by (old package, new package), and their symbols' new names."""
    package_moves: dict[tuple[str, str], list[tuple[File, File]]] = {}
    new_names: dict[str, str] = {}
    for old, new in file_pairs:
        if old.package != new.package:
            found = _package_renames(old, new, old_schema, new_schema)
            new_names |= found
            if found or not declared_in(old.node):
                package_moves.setdefault((old.package, new.package), []).append((old, new))
    return package_moves, new_names


def _package_renames(old: File, new: File, old_schema: Schema, new_schema: Schema) -> dict[str, str]:
    kept = set(declared_in(new.node))
    candidates = {name: qualified(new.package, simple_name(name)) for name in declared_in(old.node)}
    return {
        was: now
        for was, now in candidates.items()
        if now in kept and not new_schema.file_declaring(was) and not old_schema.file_declaring(now)
    }


def unique_pairs(
    old: Iterable[Item], new: Iterable[Item], old_key: Callable[[Item], Hashable], new_key: Callable[[Item], Hashable]
) -> list[tuple[Item, Item]]:
    """Pair the old and new items that have equal keys, where the key belongs to exactly one item on each side."""
    groups: dict[Hashable, tuple[list[Item], list[Item]]] = {}
    for item in old:
        groups.setdefault(old_key(item), ([], []))[0].append(item)
    for item in new if groups else ():
        groups.get(new_key(item), ([], []))[1].append(item)
    return [(olds[0], news[0]) for olds, news in groups.values() if len(olds) == len(news) == 1]
