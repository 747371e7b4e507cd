"""What a branch is judged against: the goldens and ledger in git, at the merge base."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.files.tree import Tree, shown
from apigold.project.settings import SchemaSettings
from apigold.project.workspace import Workspace
from apigold.sources.load import is_held_by_git, load_schema
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens


class Baseline(NamedTuple):
    """`schema` is None where the base has none, and so nothing in it can break."""

    goldens: StoredGoldens | None = None
    schema: Snapshot | None = None
    notes: tuple[str, ...] = ()
    # The goldens are still where they were, so those that this schema lacks may be another project's.
    is_shared: bool = False


class BaselineFinder(NamedTuple):
    """`today` is the schema being judged, and `here` the tree that it is in."""

    today: Snapshot
    here: Tree
    goldens_folder: str
    given_sources: Sequence[str]
    wanted: SchemaSettings
    workspace: Workspace

    def find(self, ref: str, damage: str = "") -> Baseline:
        """`damage` says why the base's goldens cannot be used."""
        commit = self.workspace.repository.merge_base(ref)
        if commit is None:
            return Baseline()
        tree = self.workspace.git_tree(commit, ref)
        if not tree.holds(self.goldens_folder):
            folder = shown(self.goldens_folder)
            raise ApigoldError(f"{folder}: not in this git repository, so {ref} cannot have these goldens")
        goldens = StoredGoldens(tree.folder(self.goldens_folder))
        if not damage and not goldens.is_empty:
            return Baseline(goldens, goldens)
        if not damage and (former := _former_goldens_folder(commit, self.today, self.workspace)):
            moved, is_shared = StoredGoldens(tree.folder(former)), not StoredGoldens(self.here.folder(former)).is_empty
            return Baseline(moved, moved, (f"{ref} has these goldens in {shown(former)}",), is_shared)
        if all(is_held_by_git(source, tree) for source in self.given_sources or self.wanted.sources):
            with suppress(NoSchemaError):
                compiled = load_schema(self.given_sources, tree, self.wanted, self.workspace)
                cause = damage or f"{ref} has no goldens"
                return Baseline(goldens, compiled, (f"{cause}, so its sources were compiled instead",))
        if damage:
            raise ApigoldError(
                f"{damage}, and {ref} has no sources to compile instead; judge against an earlier commit"
            )
        note = f"{ref} has neither goldens nor this schema, so only the branch's goldens count"
        return Baseline(goldens, None, (note,))


def merge_parents(folder: str, workspace: Workspace) -> list[StoredGoldens]:
    """The goldens of each side of a merge in progress."""
    others = workspace.repository.merge_heads()
    commits = [workspace.repository.require_commit("HEAD"), *others] if others else []
    return _goldens_at(commits, folder, workspace)


def mainline_goldens(folder: str, workspace: Workspace) -> list[StoredGoldens]:
    return _goldens_at(set(workspace.repository.mainlines().values()), folder, workspace)


def _goldens_at(commits: Iterable[str], folder: str, workspace: Workspace) -> list[StoredGoldens]:
    return [StoredGoldens(workspace.git_tree(commit, commit[:12]).folder(folder)) for commit in commits]


def _former_goldens_folder(commit: str, today: Snapshot, workspace: Workspace) -> str | None:
    """The folder of the commit that has most of this schema's message and file goldens."""
    votes = Counter[str]()
    for _, _, path in workspace.repository.entries(commit, ""):
        parts = path.split("/") if path.endswith(names.SUFFIX) else []
        for start in range(len(parts)):
            is_inner = start > 0 and f"{parts[start - 1]}/" in (names.IMPORTS, names.LEDGER)
            if (
                not is_inner
                and (name := "/".join(parts[start:])) in today.digests
                and not name.startswith(names.IMPORTS)
            ):
                votes[os.path.join(workspace.repository.top, *parts[:start])] += 1
    return next((folder for folder, _ in votes.most_common(1)), None)
