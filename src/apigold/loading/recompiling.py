"""Bringing what is known of a schema up to date, by compiling as little as will do."""

from collections.abc import Callable, Collection, Mapping, Set
from typing import NamedTuple

from apigold.base.errors import CompileFailedError
from apigold.compiler.dumped import FileDump, check_unique, reachable

Dump = Callable[[Collection[str]], dict[str, FileDump]]


class Known(NamedTuple):
    """An earlier state of the schema, and the files that have `changed` since. `alike` differ only in comments."""

    dumps: Mapping[str, FileDump] = {}
    changed: Collection[str] = ()
    alike: Collection[str] = ()


def up_to_date(known: Known, guarded: Set[str], dump: Dump) -> dict[str, FileDump]:
    """The guarded files and what they import."""
    old = known.dumps
    switched = {name for name, each in old.items() if bool(each.goldens) != (name in guarded)}
    changed = {*known.changed, *switched} & old.keys()
    importers = importers_in(old) if changed else {}
    try:
        fresh = dump({name for name in changed if name in guarded or name in importers} | (guarded - old.keys()))
    except CompileFailedError:
        if not changed:
            raise
        fresh = {}  # The file at fault may be gone, or no longer imported. If it is needed, it fails again below.

    def looks_the_same(name: str) -> bool:
        if name not in fresh or name in switched:
            return False
        return name in known.alike or fresh[name].interface == old[name].interface

    outdated = changed | reachable((name for name in changed if not looks_the_same(name)), importers)
    dumps = {name: each for name, each in old.items() if name not in outdated} | fresh
    dumps |= dump(guarded - dumps.keys())
    used = reachable(guarded, {name: each.imports for name, each in dumps.items()})
    dumps = {name: dumps[name] for name in sorted(used) if name in dumps}
    check_unique(dumps.values())
    return dumps


def importers_in(dumps: Mapping[str, FileDump]) -> dict[str, list[str]]:
    importers: dict[str, list[str]] = {}
    for dump in dumps.values():
        for name in dump.imports:
            importers.setdefault(name, []).append(dump.name)
    return importers
