"""Finds the goldens that differ between two snapshots. Only goldens whose digests differ are parsed."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from apigold.base.errors import ApigoldError
from apigold.base.full_names import scope_chain
from apigold.base.record import Record
from apigold.base.text_tree import Node, child, children, scalar
from apigold.engine.aliases import NamedGoldens, by_real_names
from apigold.files import text
from apigold.files.tree import digest_of
from apigold.languages import TYPE_NAMING_OPTIONS
from apigold.store import names
from apigold.store.golden_format import declared_in
from apigold.store.snapshot import Part, Snapshot


class GoldenDiff(Record):
    """The paths of the goldens that were added, removed and changed.

    A golden that the `aliases` setting stores under another name is listed under the name of its message.
    """

    old: NamedGoldens
    new: NamedGoldens
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]  # For each path, the old side's stored files that differ. Aliases allow several.
    added_as: Mapping[str, list[str]] = {}  # For an added path whose goldens are named after exports, those names.

    @property
    def missing(self) -> dict[str, list[str]]:
        """Return the files that the old side needs for each path that was added."""
        return {path: self.added_as.get(path, [path]) for path in self.added}

    @property
    def paths(self) -> list[str]:
        return sorted([*self.added, *self.removed, *self.changed])

    @property
    def outdated(self) -> dict[str, list[str]]:
        """Return the old side's stored files for each path that was changed or removed."""
        return {path: self.old.stored_paths(path) for path in self.removed} | self.changed


class DiffScope(NamedTuple):
    """Says which goldens to compare, and under which names."""

    aliases: Mapping[str, str] = {}
    existing_only: bool = False
    only: Callable[[str], bool] | None = None
    as_part: bool = False  # The new side is only a part of the old, so a file that it lacks was not removed.


def diff_goldens(before: Snapshot, after: Snapshot, scope: DiffScope, overwriting: bool = False) -> GoldenDiff:
    """Compare two snapshots. With `overwriting`, an unreadable old golden counts as changed instead of raising."""
    old, new = by_real_names(before, after, scope.aliases), by_real_names(after, before, scope.aliases)
    paths = {path for path, _ in old.digests.items() ^ new.digests.items()}
    if scope.only is not None:
        paths = set(filter(scope.only, paths))
    old = old.without(_foreign(old, new, paths, scope.existing_only))
    new = new.without(_foreign(new, old, paths, scope.existing_only))
    in_scope = sorted(_in_scope(old, new, paths, scope))
    added = [path for path in in_scope if path not in old.digests]
    removed = [path for path in in_scope if path not in new.digests]
    in_both = [path for path in in_scope if path in old.digests and path in new.digests]
    changed = _changed(old, new, in_both, overwriting)
    nested = _newly_nested(old, new, paths, changed) if scope.existing_only and not new.snapshot.is_stored else {}
    return GoldenDiff(old, new, sorted({*added, *nested}), removed, changed, nested)


def _newly_nested(
    old: NamedGoldens, new: NamedGoldens, paths: set[str], changed: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """Find the messages that are newly nested in a message with a golden, since TensorFlow demands goldens for them.

    Return the files to create for each. They are named after the goldens of the enclosing message.
    """
    nested: dict[str, list[str]] = {}
    for path in filter(names.is_message_path, sorted(paths & new.digests.keys() - old.digests.keys())):
        name = names.subject_of(path)
        for outer in scope_chain(name)[1:]:
            inner = name[len(outer) + 1 :]
            for stored in changed.get(names.message_path(outer), ()):
                wanted = names.message_path(f"{names.subject_of(stored)}.{inner}")
                is_free = wanted not in old.snapshot.digests and wanted not in nested.get(path, ())
                if is_free and not _has_nested(old.snapshot, stored, inner):
                    nested.setdefault(path, []).append(wanted)
    return nested


def _has_nested(goldens: Snapshot, path: str, dotted_name: str) -> bool:
    try:
        messages = children(goldens.body(path), "descriptor")
    except ApigoldError:  # An update may overwrite an unreadable golden. Everything nested in it then counts as new.
        return False
    for part in dotted_name.split("."):
        messages = [m for outer in messages for m in children(outer, "nested_type") if scalar(m, "name") == part]
    return bool(messages)


def _foreign(own: NamedGoldens, other: NamedGoldens, paths: set[str], existing_only: bool) -> set[str]:
    """Return the paths at which `own` has another tool's golden. Raise an error if a message needs such a path."""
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


def _in_scope(old: NamedGoldens, new: NamedGoldens, paths: set[str], scope: DiffScope) -> set[str]:
    paths = {path for path in paths if path in old.digests or path in new.digests}
    if scope.existing_only:
        stored = new if new.snapshot.is_stored and not old.snapshot.is_stored else old
        paths &= stored.digests.keys()
    old_is_part, new_is_part = old.snapshot.partial, new.snapshot.partial or scope.as_part
    old_is_lone, new_is_lone = old_is_part and old.snapshot.is_stored, new_is_part and new.snapshot.is_stored
    if old_is_lone != new_is_lone:  # One side is a single golden file, so compare only that golden.
        return paths & (old if old_is_lone else new).digests.keys()
    if old_is_part != new_is_part:
        return _within(old, new, paths) if old_is_part else _within(new, old, paths)
    return paths


def _within(part: NamedGoldens, whole: NamedGoldens, paths: set[str]) -> set[str]:
    """For a run on part of a schema, keep the paths of its files and of the types that they declare or once did."""
    selected = part.snapshot.part or Part()
    files = {path for path in paths if path.startswith(names.FILES)}
    files = {path for path in files if path in part.digests or selected.covers(names.subject_of(path))}
    own = {names.subject_of(path) for path in part.digests if names.is_message_path(path)}
    former = {name for path in files if path in whole.digests for name in declared_in(whole.snapshot.body(path))} - own
    # A missing message that no file's golden lists counts as removed, unless one of the skipped files declares it.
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
        # A partial run sees the project's other types as imports. Leave those out, since they have goldens already.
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
                was = old.snapshot.body(stored)
                differs = any(was != body for body in bodies)
                if path.startswith(names.IMPORTS) and any(side.snapshot.is_shape_only(path) for side in (old, new)):
                    differs = any(_without_type_names(was) != _without_type_names(body) for body in bodies)
            except ApigoldError:
                if not overwriting:
                    raise
                differs = True
            if differs:
                changed.setdefault(path, []).append(stored)
    return changed


def _without_type_names(imported: Node) -> Node:
    """Drop the options that older goldens of imported types lack, so that those goldens stay current."""
    options = {key: values for key, values in child(imported, "options").items() if key not in TYPE_NAMING_OPTIONS}
    return {**imported, "options": [options]}


def _is_resaved(own: NamedGoldens, other: NamedGoldens, path: str) -> bool:
    """Return whether a golden differs only in line endings or encoding, as all do under git's `autocrlf`."""
    if not own.snapshot.is_stored or own.stored_paths(path) != [path]:
        return False
    return digest_of(text.as_plain_utf8(own.snapshot.read(path))) == other.digests[path]
