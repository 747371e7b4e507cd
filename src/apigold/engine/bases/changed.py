"""Loads the schema for `--changed`, if the base's goldens can safely stand in for the unchanged files."""

from collections.abc import Sequence

from apigold.base.errors import ApigoldError
from apigold.files import text
from apigold.files.git.sparse import SparseTree
from apigold.files.git.tree import GitTree
from apigold.files.git.work_tree import WorkTree
from apigold.files.tree import Tree, digest_of
from apigold.layout.modules import lay_out
from apigold.layout.selection import select
from apigold.loading.golden_seed import load_changed
from apigold.loading.load import is_held_by_git
from apigold.project.refs import Fork
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Snapshot
from apigold.store.stored_goldens import StoredGoldens


def changed_schema(
    forks: Sequence[Fork], here: Tree, settings: Settings, workspace: Workspace
) -> tuple[Snapshot, Tree] | None:
    """Return the schema and the tree to read in place of `here`, or None if the whole schema must be loaded."""
    wanted, store = settings.schema, settings.store
    bases = [(commit, fork.name) for fork in forks for commit in fork.merge_bases]
    if not bases or not wanted.sources or settings.given_sources or store.aliases or store.existing_only:
        return None
    base = workspace.git_tree(*bases[0])
    if not settings.config_file or not _is_unchanged_since(base, settings.config_file, here):
        return None
    # Asking git what changed is faster than hashing every file, but misses changes inside submodules.
    is_plain_checkout = not (here.is_git or workspace.submodules or isinstance(here, SparseTree))
    work_tree = WorkTree(base) if is_plain_checkout else None
    folders = (*wanted.sources, store.goldens)
    try:
        if not all(is_held_by_git(path, base) and base.kind(path) == "folder" == here.kind(path) for path in folders):
            return None
        goldens = StoredGoldens(base.folder(store.goldens))
        then = lay_out(wanted.sources, (), base, wanted, workspace, None)
        if work_tree and work_tree.has_only_files_changed:
            here = work_tree
        now = lay_out(wanted.sources, (), here, wanted, workspace, None)
        guarded = select(now.digests, wanted.include, now.exclude, is_past=False)
        return load_changed(now, guarded, then, goldens, workspace), here
    except ApigoldError:  # Fall back to the full check, which reports the error.
        return None


def _is_unchanged_since(base: GitTree, path: str, here: Tree) -> bool:
    if not base.holds(path) or not (entries := base.entries(base.name_in_git(path))):
        return False
    if isinstance(here, GitTree):
        return entries == here.entries(base.name_in_git(path))
    return entries[0].id == digest_of(text.as_plain_utf8(here.read(path)))
