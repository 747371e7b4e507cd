"""One of two snapshots being compared, with aliases seen through."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from apigold.files import text
from apigold.files.tree import digest_of
from apigold.full_names import lineage, qualified
from apigold.store import names
from apigold.store.snapshot import Location, Snapshot, StoredGoldens, Subject, declared_in

if TYPE_CHECKING:
    from apigold.store.textproto import Node


class Side:
    """Paths are those that the schema's own names give; `stored` tells where each really is."""

    other: "Side"
    # The goldens that differ, and for each the stored copies that do.
    differing: Mapping[str, list[str]] = {}

    def __init__(self, snapshot: Snapshot, counterpart: Snapshot, aliases: Mapping[str, str]) -> None:
        self.snapshot, self.digests = snapshot, snapshot.digests
        self.is_stored = isinstance(snapshot, StoredGoldens)
        self._aliased: dict[str, list[str]] = {}
        if aliases and isinstance(snapshot, StoredGoldens):
            self._see_through(snapshot, counterpart, aliases)

    def stored(self, path: str) -> list[str]:
        return self._aliased.get(path) or [path] * (path in self.digests)

    def forget(self, paths: Collection[str]) -> None:
        if paths:
            self.digests = {path: digest for path, digest in self.digests.items() if path not in paths}

    def preload(self, paths: Iterable[str]) -> None:
        self.snapshot.preload(
            p for p in paths if p in self.digests and (p in self.differing or self._reader(p) is self)
        )

    @property
    def has_file_goldens(self) -> bool:
        return self.snapshot.has_file_goldens

    @property
    def is_partial(self) -> bool:
        return self.snapshot.partial

    def body(self, path: str) -> "Node | None":
        if path not in self.digests:
            return None
        reader = self._reader(path)
        stored = reader.stored(path)[0]
        # Between two goldens folders, a foreign file that is the same in both has not been told apart yet.
        is_unread = self.other.is_stored and path not in self.differing
        if is_unread and isinstance(self.snapshot, StoredGoldens) and self.snapshot.is_foreign(stored):
            return None
        return reader.snapshot.body(stored)

    def differing_copies(self, path: str) -> "list[Node]":
        return [self.snapshot.body(stored) for stored in self.differing.get(path, ())]

    def file_declaring(self, full_name: str) -> str | None:
        if not self.is_stored or self.other.is_stored or self.other.snapshot.partial:
            return self.snapshot.file_declaring(full_name)
        # The schema knows what the unchanged files declare, which saves reading their goldens.
        if full_name in self._declared_in_differing:
            return self._declared_in_differing[full_name]
        hint = self.other.snapshot.file_declaring(full_name)
        path = names.file_path(hint or "")
        return hint if path in self.digests and path not in self.differing else None

    def paths_using(self, full_name: str) -> Iterable[str]:
        paths = sorted({self._real_paths.get(path, path) for path in self.snapshot.paths_using(full_name)})
        paths = [path for path in paths if path in self.digests]
        if self.is_stored:
            return paths
        self.preload(paths)
        readers = ((path, self._reader(path)) for path in paths)
        return [path for path, side in readers if f'.{full_name}"'.encode() in side.snapshot.read(side.stored(path)[0])]

    def well_known(self, full_name: str) -> "Node | None":
        if not full_name.startswith("google.protobuf."):
            return None
        from apigold.sources.well_known import well_known_type

        return well_known_type(full_name)

    def locate(self, subjects: Collection[Subject]) -> dict[Subject, Location]:
        asked = {subject: subject._replace(symbol=self._stored_name(subject.symbol)) for subject in subjects}
        found = self.snapshot.locate(set(asked.values())) if asked else {}
        return {subject: found[stored] for subject, stored in asked.items() if stored in found}

    def _reader(self, path: str) -> "Side":
        """A stored golden is quicker to read than an equal one is to dump again."""
        other = self.other
        return (
            other if other.is_stored and not self.is_stored and other.digests.get(path) == self.digests[path] else self
        )

    def _stored_name(self, symbol: str) -> str:
        for scope in lineage(symbol) if self._aliased else ():
            path = names.message_path(scope)
            if stored := self.differing.get(path) or self._aliased.get(path):
                return names.subject_of(stored[0]) + symbol[len(scope) :]
        return symbol

    @cached_property
    def _real_paths(self) -> dict[str, str]:
        return {stored: path for path, copies in self._aliased.items() for stored in copies}

    @cached_property
    def _declared_in_differing(self) -> dict[str, str]:
        paths = [path for path in self.differing if path.startswith(names.FILES)]
        return {symbol: names.subject_of(path) for path in paths for symbol in declared_in(self.snapshot.body(path))}

    def _see_through(self, goldens: StoredGoldens, counterpart: Snapshot, aliases: Mapping[str, str]) -> None:
        digests = dict(goldens.digests)
        for stored in sorted(goldens.digests.keys() - counterpart.digests.keys()):
            name = real_name(names.subject_of(stored), aliases) if names.is_message_path(stored) else None
            if name is None or (path := names.message_path(name)) == stored:
                continue
            del digests[stored]
            if not goldens.is_foreign(stored, expected=path in counterpart.digests):
                self._aliased.setdefault(path, []).append(stored)
        for path, copies in self._aliased.items():
            if path in digests and not goldens.is_foreign(path, expected=True):
                copies.insert(0, path)
            found = {_digest_under(path, stored, goldens.read(stored)) for stored in copies}
            digests[path] = " ".join(sorted(found))
        self.digests = digests


def real_name(golden_name: str, aliases: Mapping[str, str]) -> str | None:
    """By the longest prefix that has an alias."""
    prefix = next((scope for scope in lineage(golden_name)[1:] if scope in aliases), None)
    return None if prefix is None else qualified(aliases[prefix], golden_name[len(prefix) + 1 :])


def _digest_under(path: str, stored: str, data: bytes) -> str:
    own, real = (text.encode(f'path: "{names.subject_of(name)}"\n') for name in (stored, path))
    return digest_of(real + data[len(own) :] if data.startswith(own) else b"?" + data)
