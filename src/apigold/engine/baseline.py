"""What a branch is judged against: the goldens and ledger in git, at the merge base."""

from typing import NamedTuple

from apigold.config import Settings
from apigold.errors import ApigoldError, NoSchemaError
from apigold.files.tree import shown
from apigold.sources.load import is_held_by_git, load_schema
from apigold.store.snapshot import Snapshot, StoredGoldens
from apigold.workspace import Workspace


class Baseline(NamedTuple):
    """`schema` is None where the base has none, and so nothing in it can break."""

    goldens: StoredGoldens | None
    schema: Snapshot | None
    notes: tuple[str, ...] = ()


def load_baseline(ref: str, settings: Settings, workspace: Workspace) -> Baseline:
    commit = workspace.repository.merge_base(ref)
    if commit is None:
        return Baseline(None, None)
    tree = workspace.git_tree(commit, ref)
    if not tree.holds(settings.goldens):
        raise ApigoldError(f"{shown(settings.goldens)}: not in this git repository, so {ref} cannot have these goldens")
    goldens = StoredGoldens(tree.folder(settings.goldens))
    if not goldens.is_empty:
        return Baseline(goldens, goldens)
    if all(is_held_by_git(source, tree) for source in settings.given_sources or settings.sources):
        try:
            schema = load_schema(settings.given_sources, tree, settings, workspace)
            return Baseline(goldens, schema, (f"{ref} has no goldens, so its sources were compiled instead",))
        except NoSchemaError:
            pass
    return Baseline(goldens, None, (f"{ref} has neither goldens nor this schema, so only the branch's goldens count",))


def merge_parents(settings: Settings, workspace: Workspace) -> list[StoredGoldens]:
    """The goldens of each side of a merge in progress."""
    others = workspace.repository.merge_heads()
    commits = [workspace.repository.require_commit("HEAD"), *others] if others else []
    return [StoredGoldens(workspace.git_tree(commit, commit[:12]).folder(settings.goldens)) for commit in commits]
