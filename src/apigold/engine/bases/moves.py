"""Finds declarations that moved between the projects of one config, so that their new project can compare them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from apigold.base.full_names import scope_chain
from apigold.engine.bases.baseline import Baseline
from apigold.engine.golden_diff import DiffScope, GoldenDiff, diff_goldens
from apigold.files.memory import MemoryFolder
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.store import names
from apigold.store.golden_format import declared_in
from apigold.store.snapshot import Snapshot
from apigold.store.stored_goldens import StoredGoldens


class Move(NamedTuple):
    """The top-level symbols and files (`names`) that moved from one project to another since the origin's `base`."""

    origin: Settings
    destination: Settings
    base: Baseline
    old: Snapshot
    names: frozenset[str]


class Compared(NamedTuple):
    """Holds one project's goldens and schema, and the schema's differences from each base."""

    settings: Settings
    goldens: StoredGoldens
    schema: Snapshot
    diffs: Sequence[tuple[Baseline, GoldenDiff]]


def find_moves(projects: Sequence[Compared], workspace: Workspace) -> list[Move]:
    moves = []
    for origin in projects:
        for base, diff in origin.diffs:
            lost = _lost(diff)
            for other in projects if lost else ():
                if other is origin or other.settings.store.existing_only:
                    continue
                arrived = _held_by(other.schema, lost)
                # A name that the other project already had in the base did not move there, so leave it out.
                arrived -= _held_by(_goldens_at(base, other, workspace), arrived) if arrived else set()
                if arrived:
                    lost -= arrived
                    kept = base if base.schema else base._replace(goldens=_in_memory(origin.goldens))
                    old = kept.schema or kept.goldens
                    assert old
                    moves.append(Move(origin.settings, other.settings, kept, old, frozenset(arrived)))
    return moves


def moved_out(moves: Sequence[Move], folder: str, base: Baseline) -> Mapping[str, str]:
    """Return the destination of each name that left the project with this goldens folder."""
    return {
        name: f"the project {move.destination.name}" if move.destination.name else "the top project"
        for move in moves
        if move.origin.store.goldens == folder and move.base.commit == base.commit
        for name in move.names
    }


def moved_in(moves: Sequence[Move], folder: str, schema: Snapshot) -> list[tuple[Baseline, GoldenDiff]]:
    """Return one more base for each move into the project with this goldens folder."""
    return [
        (move.base._replace(tips=(), is_shared=True, moved_in=move.names), _diff_of(move, schema))
        for move in moves
        if move.destination.store.goldens == folder
    ]


def _diff_of(move: Move, schema: Snapshot) -> GoldenDiff:
    """Compare only the moved declarations, between the origin's base and the destination's schema."""
    files = {side.file_declaring(name) or name for side in (move.old, schema) for name in move.names}

    def has_moved(path: str) -> bool:
        if path.startswith(names.FILES):
            return names.subject_of(path) in files
        return not move.names.isdisjoint(scope_chain(names.subject_of(path))) or (
            path.startswith(names.IMPORTS) and path in schema.digests
        )

    return diff_goldens(move.old, schema, DiffScope(move.origin.store.aliases, only=has_moved))


def _lost(diff: GoldenDiff) -> set[str]:
    """Return the import names of the removed files, and the top-level symbols that no file declares any more."""
    old, new = diff.old.snapshot, diff.new.snapshot
    files = [path for path in diff.removed if path.startswith(names.FILES)]
    edited = [path for path in diff.changed if path.startswith(names.FILES)]
    symbols = {name for path in (*files, *edited) for name in declared_in(old.body(path))}
    return {*map(names.subject_of, files), *(name for name in symbols if not new.file_declaring(name))}


def _held_by(snapshot: Snapshot, symbols_and_files: Collection[str]) -> set[str]:
    return {name for name in symbols_and_files if snapshot.has_file(name) or snapshot.file_declaring(name)}


def _goldens_at(base: Baseline, project: Compared, workspace: Workspace) -> StoredGoldens:
    if not base.schema:
        return project.goldens
    return StoredGoldens(workspace.git_tree(base.commit, base.name or "").folder(project.settings.store.goldens))


def _in_memory(goldens: StoredGoldens) -> StoredGoldens:
    """Copy the goldens, because an update may rewrite them before it reaches the destination."""
    digests = {**goldens.digests, **goldens.ledger_digests}
    contents = {digest: goldens.read(path) for path, digest in digests.items()}
    return StoredGoldens(MemoryFolder(goldens.folder.path, digests, contents.__getitem__))
