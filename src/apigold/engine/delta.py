"""Which goldens differ between two snapshots. Digests decide first; only what they cannot settle is parsed."""

from collections.abc import Callable, Mapping

from apigold.engine.side import Side
from apigold.errors import ApigoldError
from apigold.files import text
from apigold.files.tree import digest_of
from apigold.full_names import lineage
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens, declared_in


class Delta:
    """`changed`, `added` and `removed` are paths as the schema's own names give them."""

    def __init__(
        self,
        old: Snapshot,
        new: Snapshot,
        aliases: Mapping[str, str],
        existing_only: bool = False,
        only: Callable[[str], bool] | None = None,
        overwriting: bool = False,
        as_part: bool = False,
    ) -> None:
        """`only` keeps to some paths. With `overwriting`, an old golden that cannot be read merely differs.

        With `as_part`, the new side is taken for a part of the old.
        """
        self.old, self.new = Side(old, new, aliases), Side(new, old, aliases)
        self.old.other, self.new.other = self.new, self.old
        before, after = self.old.digests, self.new.digests
        paths = set() if before == after else {path for path, _ in before.items() ^ after.items()}
        if only is not None:
            paths = set(filter(only, paths))
        for side in (self.old, self.new):
            side.forget(_foreign(side, paths, existing_only))
        self.paths = sorted(self._in_scope(paths, existing_only, as_part))
        self.added = [path for path in self.paths if path not in self.old.digests]
        self.removed = [path for path in self.paths if path not in self.new.digests]
        self._compare_bodies(overwriting)

    def _compare_bodies(self, overwriting: bool) -> None:
        old, new = self.old, self.new
        both = [path for path in self.paths if path in old.digests and path in new.digests]
        both = [path for path in both if not _differs_in_line_ends(old, path) and not _differs_in_line_ends(new, path)]
        old_copies = {path: old.stored(path) for path in self.removed}
        new_copies = {path: new.stored(path) for path in self.added}
        for side in (old, new):
            side.snapshot.preload(both)
        self.changed = []
        for path in both:
            bodies = [new.snapshot.body(stored) for stored in new.stored(path)]
            differing = []
            for stored in old.stored(path):
                try:
                    if any(old.snapshot.body(stored) != body for body in bodies):
                        differing.append(stored)
                except ApigoldError:
                    if not overwriting:
                        raise
                    differing.append(stored)
            if differing:
                self.changed.append(path)
                old_copies[path], new_copies[path] = differing, new.stored(path)
        # What protoc refuses is judged even where the other side has the same.
        old.differing, new.differing = old_copies, {path: [path] for path in new.snapshot.refused} | new_copies
        self.paths = sorted([*self.added, *self.removed, *self.changed])

    def _in_scope(self, paths: set[str], existing_only: bool, as_part: bool) -> set[str]:
        old, new = self.old, self.new
        paths = {path for path in paths if path in old.digests or path in new.digests}
        if existing_only:
            paths &= (new if new.is_stored and not old.is_stored else old).digests.keys()
        narrow = [side for side in (old, new) if side.snapshot.partial or (as_part and side is new)]
        lone = [side for side in narrow if side.is_stored]
        if len(lone) == 1:
            return paths & lone[0].digests.keys()
        return _within(narrow[0], paths) if len(narrow) == 1 else paths


def _foreign(side: Side, paths: set[str], existing_only: bool) -> set[str]:
    goldens = side.snapshot
    if not isinstance(goldens, StoredGoldens):
        return set()
    foreign = set()
    for path in paths & side.digests.keys():
        needed = path in side.other.digests and not side.other.is_stored
        expected = needed or (path in side.other.digests and not _is_foreign(side.other, path, False))
        if _is_foreign(side, path, expected):
            foreign.add(path)
            if needed and not existing_only and not side.other.snapshot.partial:
                raise ApigoldError(
                    f"{goldens.label(path)}: the message {names.subject_of(path)} needs this name, but another kind of "
                    "golden has it; use --existing-only, or another goldens folder"
                )
    return foreign


def _is_foreign(side: Side, path: str, expected: bool) -> bool:
    return isinstance(side.snapshot, StoredGoldens) and side.snapshot.is_foreign(side.stored(path)[0], expected)


def _differs_in_line_ends(side: Side, path: str) -> bool:
    """With git's autocrlf every golden does, and none needs parsing for it."""
    if not side.is_stored or side.stored(path) != [path]:
        return False
    return digest_of(text.encode(text.decode(side.snapshot.read(path)))) == side.other.digests[path]


def _within(narrow: Side, paths: set[str]) -> set[str]:
    """Narrowing is not deleting: keep to the chosen files, and to what they declare now or did then."""
    whole = narrow.other
    folders = tuple(names.FILES + prefix for prefix in narrow.snapshot.subfolders)
    chosen = {path for path in narrow.digests if path.startswith(names.FILES)}
    chosen.update(path for path in whole.digests if path.startswith(folders))
    own = {names.subject_of(path) for path in narrow.digests if names.is_message_path(path)}
    former = {name for path in chosen if path in whole.digests for name in declared_in(whole.snapshot.body(path))} - own
    own |= former - (narrow.snapshot.unguarded(former) if former else set())

    def belongs(path: str) -> bool:
        if path.startswith(names.FILES):
            return path in chosen
        scopes = lineage(names.subject_of(path))
        if names.is_message_path(path):
            return not own.isdisjoint(scopes)
        # To the chosen files the project's other files are imports, but those have goldens of their own.
        return path in narrow.digests and (path in whole.digests or not any(map(whole.file_declaring, scopes)))

    return set(filter(belongs, paths))
