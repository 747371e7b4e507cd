"""Which old file, package and type is which new one, so that one rename or move is one finding."""

import posixpath
from collections import ChainMap, Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import partial
from typing import TypeVar

from apigold.base.full_names import in_renamed_scope, parent_of, qualified, renamed, simple_name
from apigold.schema.index import Schema
from apigold.schema.model import Enum, File, Type
from apigold.store.golden_format import declared_in

Item = TypeVar("Item")


def pair_files(
    old: Mapping[str, File], new: Mapping[str, File], old_schema: Schema, new_schema: Schema
) -> dict[str, str]:
    """The new name of each old file that has one."""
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
    moved = _unique_pairs(rest, fresh.values(), lambda f: contents(f, new_schema), lambda f: contents(f, old_schema))
    # A package that is replaced by several later versions was not renamed to the one that a few files resemble most.
    left, arrived = Counter(file.package for file in rest), Counter((was.package, now.package) for was, now in moved)
    return pairs | {
        was.name: now.name
        for was, now in moved
        if was.package == now.package or 2 * arrived[was.package, now.package] >= left[was.package]
    }


def package_renames(old: File, new: File, old_schema: Schema, new_schema: Schema) -> dict[str, str]:
    kept = set(declared_in(new.node))
    candidates = {name: qualified(new.package, simple_name(name)) for name in declared_in(old.node)}
    return {
        was: now
        for was, now in candidates.items()
        if now in kept and not new_schema.file_declaring(was) and not old_schema.file_declaring(now)
    }


def type_renames(
    gone: Collection[Type], fresh: Collection[Type], known: Mapping[str, str], accepted: Mapping[str, str]
) -> dict[str, str]:
    """Types that keep their members, and either their scope or their simple name.

    Outer types are matched first.
    """
    by_name = {declared.full_name: declared for declared in fresh}
    found: dict[str, str] = {}
    so_far = ChainMap(found, dict(known))
    for declared in sorted(gone, key=lambda declared: declared.full_name.count(".")) if accepted else ():
        end = accepted.get(declared.full_name) or accepted.get(in_renamed_scope(declared.full_name, so_far), "")
        successor = by_name.get(end) or by_name.get(in_renamed_scope(end, so_far))
        if (
            successor
            and type(successor) is type(declared)
            and successor.full_name != renamed(declared.full_name, so_far)
        ):
            found[declared.full_name] = successor.full_name
    # A golden with no file may be named after an alias, and is better reported with that hint.
    gone = [declared for declared in gone if declared.file.name]
    for depth in sorted({declared.full_name.count(".") for declared in gone}):
        for clue in ("scope", "package", "file"):
            renames = {**known, **found}
            taken = {renamed(declared.full_name, renames) for declared in gone}
            olds = [t for t in gone if t.full_name.count(".") == depth and renamed(t.full_name, renames) not in by_name]
            news = [declared for declared in fresh if declared.full_name not in taken]
            pairs = _unique_pairs(olds, news, partial(_likeness, clue, renames), partial(_likeness, clue, {}))
            found |= {was.full_name: now.full_name for was, now in pairs if _members(was) or clue == "scope"}
    return found


def _likeness(clue: str, renames: Mapping[str, str], declared: Type) -> Hashable:
    """A name and members alone are too little: unrelated packages have their `ListSessionsResponse`."""
    if clue == "scope":
        return parent_of(renamed(declared.full_name, renames)), _members(declared)
    home = declared.file.package if clue == "package" else posixpath.basename(declared.file.name)
    return home, simple_name(declared.full_name), _members(declared)


def _members(declared: Type) -> frozenset[tuple[object, ...]]:
    if isinstance(declared, Enum):
        return frozenset((value.name, value.number) for value in declared.values)
    return frozenset((field.name, field.number, field.kind, field.repeated) for field in declared.fields)


def _unique_pairs(
    old: Iterable[Item], new: Iterable[Item], old_key: Callable[[Item], Hashable], new_key: Callable[[Item], Hashable]
) -> list[tuple[Item, Item]]:
    groups: dict[Hashable, tuple[list[Item], list[Item]]] = {}
    for item in old:
        groups.setdefault(old_key(item), ([], []))[0].append(item)
    for item in new if groups else ():
        groups.get(new_key(item), ([], []))[1].append(item)
    return [(olds[0], news[0]) for olds, news in groups.values() if len(olds) == len(news) == 1]
