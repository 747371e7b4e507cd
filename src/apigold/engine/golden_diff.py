"""Which goldens differ between two snapshots. Digests decide first; only what they cannot settle is parsed."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from apigold.base.errors import ApigoldError
from apigold.base.full_names import scope_chain
from apigold.engine.aliases import NamedGoldens, by_real_names
from apigold.files import text
from apigold.files.tree import digest_of
from apigold.store import names
from apigold.store.golden_format import declared_in
from apigold.store.snapshot import Part, Snapshot


class GoldenDiff(NamedTuple):
    """Paths are those that the schema's own names give. `changed` has, for each, the old side's copies that differ."""

    old: NamedGoldens
    new: NamedGoldens
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]

    @property
    def paths(self) -> list[str]:
        return sorted([*self.added, *self.removed, *self.changed])

    @property
    def outdated(self) -> dict[str, list[str]]:
        """The old side's stored files that were changed or removed."""
        return {path: self.old.stored_paths(path) for path in self.removed} | self.changed


class Scope(NamedTuple):
    """Which goldens to compare. `as_part` takes the new side for a part of the old, so that it removes no file."""

    aliases: Mapping[str, str] = {}
    existing_only: bool = False
    only: Callable[[str], bool] | None = None
    as_part: bool = False


def diff_goldens(before: Snapshot, after: Snapshot, scope: Scope, overwriting: bool = False) -> GoldenDiff:
    """With `overwriting`, an old golden that cannot be read merely differs."""
    old, new = by_real_names(before, after, scope.aliases), by_real_names(after, before, scope.aliases)
    paths = _differing_paths(old.digests, new.digests)
    if scope.only is not None:
        paths = set(filter(scope.only, paths))
    old = old.without(_foreign(old, new, paths, scope.existing_only))
    new = new.without(_foreign(new, old, paths, scope.existing_only))
    in_scope = sorted(_in_scope(old, new, paths, scope))
    added = [path for path in in_scope if path not in old.digests]
    removed = [path for path in in_scope if path not in new.digests]
    in_both = [path for path in in_scope if path in old.digests and path in new.digests]
    return GoldenDiff(old, new, added, removed, _changed(old, new, in_both, overwriting))


def _differing_paths(old: Mapping[str, str], new: Mapping[str, str]) -> set[str]:
    old_digest = old.get
    paths = {path for path, digest in new.items() if old_digest(path) != digest}
    added = sum(path not in old for path in paths)
    if len(old) + added > len(new):  # Only then was any removed.
        paths |= old.keys() - new.keys()
    return paths


def _foreign(own: NamedGoldens, other: NamedGoldens, paths: set[str], existing_only: bool) -> set[str]:
    """Those of the paths at which `own` has another tool's file."""
    if not own.snapshot.is_stored:
        return set()
    foreign = set()
    for path in paths & own.digests.keys():
        is_expected = path in other.digests and not other.snapshot.is_foreign(other.stored_paths(path)[0])
        if not own.snapshot.is_foreign(own.stored_paths(path)[0], is_expected):
            continue
        foreign.add(path)
        is_in_the_way = path in other.digests and not other.snapshot.is_stored and not other.snapshot.partial
        if is_in_the_way and not existing_only:
            raise ApigoldError(
                f"{own.snapshot.label(path)}: the message {names.subject_of(path)} needs this name, but another kind "
                "of golden has it; use --existing-only, or another goldens folder"
            )
    return foreign


def _in_scope(old: NamedGoldens, new: NamedGoldens, paths: set[str], scope: Scope) -> set[str]:
    paths = {path for path in paths if path in old.digests or path in new.digests}
    if scope.existing_only:
        stored = new if new.snapshot.is_stored and not old.snapshot.is_stored else old
        paths &= stored.digests.keys()
    old_is_part, new_is_part = old.snapshot.partial, new.snapshot.partial or scope.as_part
    old_is_lone, new_is_lone = old_is_part and old.snapshot.is_stored, new_is_part and new.snapshot.is_stored
    if old_is_lone != new_is_lone:  # One golden, named as a source, says nothing of any other.
        return paths & (old if old_is_lone else new).digests.keys()
    if old_is_part != new_is_part:
        return _within(old, new, paths) if old_is_part else _within(new, old, paths)
    return paths


def _within(part: NamedGoldens, whole: NamedGoldens, paths: set[str]) -> set[str]:
    """Keep to the files that the run covers, and to what they declare now or did then."""
    selected = part.snapshot.part or Part()
    files = {path for path in paths if path.startswith(names.FILES)}
    files = {path for path in files if path in part.digests or selected.covers(names.subject_of(path))}
    own = {names.subject_of(path) for path in part.digests if names.is_message_path(path)}
    former = {name for path in files if path in whole.digests for name in declared_in(whole.snapshot.body(path))} - own
    # Where no file golden lists a message, only the skipped files themselves can show that it is theirs.
    missing = {names.subject_of(path) for path in paths if names.is_message_path(path)} - own
    unlisted = {
        name
        for name in missing
        if selected.is_skipped and not any(map(whole.snapshot.file_declaring, scope_chain(name)))
    }
    former |= unlisted
    scopes = {scope for name in former for scope in scope_chain(name)}
    for file, declared in (part.snapshot.unguarded(scopes) if former else {}).items():
        if declared and not selected.covers(file):
            # A listed message may have moved to a file that this run skips, but that a whole run guards.
            candidates = former if whole.snapshot.has_file(file) else unlisted
            former -= {name for name in candidates if not declared.isdisjoint(scope_chain(name))}
    own |= former

    def belongs(path: str) -> bool:
        if path.startswith(names.FILES):
            return path in files
        scopes = scope_chain(names.subject_of(path))
        if names.is_message_path(path):
            return not own.isdisjoint(scopes)
        # To the chosen files the project's other files are imports, but those have goldens of their own.
        return path in part.digests and (path in whole.digests or not any(map(whole.snapshot.file_declaring, scopes)))

    return set(filter(belongs, paths))


def _changed(old: NamedGoldens, new: NamedGoldens, paths: list[str], overwriting: bool) -> dict[str, list[str]]:
    paths = [path for path in paths if not (_is_resaved(old, new, path) or _is_resaved(new, old, path))]
    old.snapshot.preload(paths)
    new.snapshot.preload(paths)
    changed: dict[str, list[str]] = {}
    for path in paths:
        bodies = [new.snapshot.body(stored) for stored in new.stored_paths(path)]
        for stored in old.stored_paths(path):
            try:
                differs = any(old.snapshot.body(stored) != body for body in bodies)
            except ApigoldError:
                if not overwriting:
                    raise
                differs = True
            if differs:
                changed.setdefault(path, []).append(stored)
    return changed


def _is_resaved(own: NamedGoldens, other: NamedGoldens, path: str) -> bool:
    """Whether it differs only in line ends or encoding. With git's autocrlf all do, and none needs parsing for it."""
    if not own.snapshot.is_stored or own.stored_paths(path) != [path]:
        return False
    return digest_of(text.as_plain_utf8(own.snapshot.read(path))) == other.digests[path]
