"""What a branch is judged against: the goldens and ledger in git, at the merge base."""

import os
import posixpath
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from apigold.config import Settings
from apigold.errors import ApigoldError, NoSchemaError
from apigold.files.tree import shown
from apigold.sources.load import is_held_by_git, load_schema
from apigold.store.snapshot import Snapshot, StoredGoldens
from apigold.workspace import Workspace


class Baseline(NamedTuple):
    """`schema` is None where the base has none, and so nothing in it can break."""

    goldens: StoredGoldens | None = None
    schema: Snapshot | None = None
    notes: tuple[str, ...] = ()


def load_baseline(ref: str, today: Snapshot, settings: Settings, workspace: Workspace, damage: str = "") -> Baseline:
    """`damage` says why the base's goldens cannot be used."""
    commit = workspace.repository.merge_base(ref)
    if commit is None:
        return Baseline()
    tree = workspace.git_tree(commit, ref)
    if not tree.holds(settings.goldens):
        raise ApigoldError(f"{shown(settings.goldens)}: not in this git repository, so {ref} cannot have these goldens")
    goldens = StoredGoldens(tree.folder(settings.goldens))
    if not damage and not goldens.is_empty:
        return Baseline(goldens, goldens)
    if not damage and (former := _former_goldens_folder(commit, today, workspace)):
        moved = StoredGoldens(tree.folder(former))
        return Baseline(moved, moved, (f"{ref} has these goldens in {shown(former)}",))
    compiled = (f"{damage or f'{ref} has no goldens'}, so its sources were compiled instead",)
    if all(is_held_by_git(source, tree) for source in settings.given_sources or settings.sources):
        with suppress(NoSchemaError):
            return Baseline(goldens, load_schema(settings.given_sources, tree, settings, workspace), compiled)
    if damage:
        raise ApigoldError(f"{damage}, and {ref} has no sources to compile instead; judge against an earlier commit")
    return Baseline(goldens, None, (f"{ref} has neither goldens nor this schema, so only the branch's goldens count",))


def merge_parents(settings: Settings, workspace: Workspace) -> list[StoredGoldens]:
    """The goldens of each side of a merge in progress."""
    others = workspace.repository.merge_heads()
    commits = [workspace.repository.require_commit("HEAD"), *others] if others else []
    return [StoredGoldens(workspace.git_tree(commit, commit[:12]).folder(settings.goldens)) for commit in commits]


def mainline_goldens(settings: Settings, workspace: Workspace) -> list[StoredGoldens]:
    commits = set(workspace.repository.mainlines().values())
    return [StoredGoldens(workspace.git_tree(commit, commit[:12]).folder(settings.goldens)) for commit in commits]


def _former_goldens_folder(commit: str, today: Snapshot, workspace: Workspace) -> str | None:
    """The folder that has most of this schema's message goldens in the commit, and has them no longer."""
    top, votes = workspace.repository.top, Counter[str]()
    for _, _, path in workspace.repository.entries(commit, ""):
        folder, name = posixpath.split(path)
        if name in today.digests and not os.path.exists(os.path.join(top, path)):
            votes[folder] += posixpath.basename(folder) not in ("imports", "ledger")
    return next((os.path.normpath(os.path.join(top, folder)) for folder, count in votes.most_common(1) if count), None)
