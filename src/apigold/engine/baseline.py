"""What a branch is judged against: the goldens and ledger in git, at the merge base."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from apigold.config import Settings
from apigold.errors import ApigoldError, NoSchemaError
from apigold.files.tree import Tree, shown
from apigold.sources.load import is_held_by_git, load_schema
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens
from apigold.workspace import Workspace


class Baseline(NamedTuple):
    """`schema` is None where the base has none, and so nothing in it can break."""

    goldens: StoredGoldens | None = None
    schema: Snapshot | None = None
    notes: tuple[str, ...] = ()
    # The goldens are still where they were, so those that this schema lacks may be another project's.
    is_shared: bool = False


def load_baseline(
    ref: str, today: Snapshot, here: Tree, settings: Settings, workspace: Workspace, damage: str = ""
) -> Baseline:
    """`here` is the tree being judged. `damage` says why the base's goldens cannot be used."""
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
        moved, is_shared = StoredGoldens(tree.folder(former)), not StoredGoldens(here.folder(former)).is_empty
        return Baseline(moved, moved, (f"{ref} has these goldens in {shown(former)}",), is_shared)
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
    return _goldens_at(commits, settings, workspace)


def mainline_goldens(settings: Settings, workspace: Workspace) -> list[StoredGoldens]:
    return _goldens_at(set(workspace.repository.mainlines().values()), settings, workspace)


def _goldens_at(commits: Iterable[str], settings: Settings, workspace: Workspace) -> list[StoredGoldens]:
    return [StoredGoldens(workspace.git_tree(commit, commit[:12]).folder(settings.goldens)) for commit in commits]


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
