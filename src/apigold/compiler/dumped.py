"""A schema as the goldens that it dumps to, file by file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from apigold.base.errors import ApigoldError
from apigold.base.full_names import parent_of, qualified, scope_chain, simple_name
from apigold.store.snapshot import Location, Outline, Snapshot, Subject

Span = tuple[int, int, int, int]  # First line and column, then those just past the end; from 1, as protoc counts.


class FileDump(NamedTuple):
    """All that is remembered of one compiled file. A file that is only imported has no goldens."""

    name: str
    imports: list[str]
    package: str
    symbols: list[str]
    extension_numbers: list[str]
    types_used: list[str]
    goldens: dict[str, str]
    has_reservation_conflict: bool = False
    interface: str = ""  # A digest of all that an importer can see, which is everything but comments and layout.
    languages: Sequence[str] = ()  # Those that it has options for.

    def full_names(self) -> list[str]:
        return [qualified(self.package, symbol) for symbol in self.symbols]


class DumpedSchema(Snapshot):
    def __init__(self, dumps: Mapping[str, FileDump], texts: dict[str, bytes]) -> None:
        self.dumps, self._texts = dumps, texts
        self._homes: dict[str, dict[str, str]] = {}
        digests: dict[str, str] = {}
        for dump in dumps.values():
            digests.update(dump.goldens)
        self.digests = digests
        self.reservation_conflicts = {
            path for dump in dumps.values() if dump.has_reservation_conflict for path in dump.goldens
        }

    def read(self, path: str) -> bytes:
        if path not in self._texts:
            self.preload([path])
        return self._texts[path]

    def label(self, path: str) -> str:
        return f"{self.owners[path]} (as {path})"

    def file_declaring(self, full_name: str) -> str | None:
        package = parent_of(full_name)
        if package not in self._homes:
            self._homes[package] = {name: d.name for d in self._packages.get(package, ()) for name in d.full_names()}
        return self._homes[package].get(full_name)

    def files_in(self, package: str) -> Iterable[str]:
        return [dump.name for dump in self._packages.get(package, ())]

    def outlines(self) -> Iterable[Outline]:
        return [Outline(dump.name, dump.package, dump.symbols) for dump in self.dumps.values() if dump.goldens]

    def possible_users(self, full_name: str) -> Mapping[str, Collection[str]]:
        return {dump.name: dump.goldens for dump in self._users.get(full_name, ())}

    def unguarded(self, full_names: Collection[str]) -> dict[str, set[str]]:
        wanted = set(full_names)
        return {dump.name: wanted.intersection(dump.full_names()) for dump in self.dumps.values() if not dump.goldens}

    @cached_property
    def owners(self) -> dict[str, str]:
        """For each golden, a file that yields it."""
        return {path: dump.name for dump in self.dumps.values() for path in dump.goldens}

    @cached_property
    def _packages(self) -> dict[str, list[FileDump]]:
        packages: dict[str, list[FileDump]] = {}
        for dump in self.dumps.values():
            if dump.goldens:
                packages.setdefault(dump.package, []).append(dump)
        return packages

    @cached_property
    def _users(self) -> dict[str, list[FileDump]]:
        users: dict[str, list[FileDump]] = {}
        for dump in self.dumps.values():
            for used in {*dump.types_used, *(number.rpartition(" ")[2] for number in dump.extension_numbers)}:
                users.setdefault(used, []).append(dump)
        return users


def check_unique(dumps: Iterable[FileDump]) -> None:
    """protoc sees only the files compiled together, and merely warns of an extension number used twice."""
    scopes: dict[str, dict[str, str]] = {}
    numbers: dict[str, str] = {}
    for dump in sorted(dumps):
        symbols = scopes.setdefault(dump.package, {})
        for symbol in dump.symbols:
            if symbol in symbols:
                full_name = qualified(dump.package, symbol)
                raise ApigoldError(f"{dump.name}: {full_name} is already defined in {symbols[symbol]}")
            symbols[symbol] = dump.name
        for number in dump.extension_numbers:
            if number in numbers:
                raise ApigoldError(f"{dump.name}: extension number {number} is already used in {numbers[number]}")
            numbers[number] = dump.name
    for package in scopes:
        for scope in scope_chain(package):
            if file := scopes.get(parent_of(scope), {}).get(simple_name(scope)):
                raise ApigoldError(f"{file}: {scope} is already defined as a package")


def nearest_location(subject: Subject, spans: Mapping[str, Span], path: str, lines: list[str]) -> Location:
    span = next((spans[name] for name in (*scope_chain(subject.symbol), "") if name in spans), None)
    if span is None:
        return Location(path, 1, 1, lines[0] if lines else "")
    if span[2] > len(lines):
        return Location(path, span[0], span[1], "")
    first, last = lines[span[0] - 1], lines[span[2] - 1]
    end = (span[2], _in_characters(last, span[3])) if subject.symbol in spans else None
    return Location(path, span[0], _in_characters(first, span[1]), first, end)


def _in_characters(line: str, column: int) -> int:
    """protoc counts bytes, and takes a tab to the next multiple of eight."""
    if line.isascii() and "\t" not in line:
        return column
    counted = 1
    for index, character in enumerate(line, 1):
        if counted >= column:
            return index
        counted += 8 - (counted - 1) % 8 if character == "\t" else len(character.encode("utf-8", "surrogateescape"))
    return len(line) + 1


def reachable(start: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    seen = set(start)
    pending = list(seen)
    while pending:
        for name in edges.get(pending.pop(), ()):
            if name not in seen:
                seen.add(name)
                pending.append(name)
    return seen
