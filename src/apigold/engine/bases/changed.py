"""Loads the schema for `--changed`, if the base's goldens can safely stand in for the unchanged files."""

import os
from collections.abc import Sequence

from apigold.base.errors import ApigoldError
from apigold.compiler.protoc_client import start_server
from apigold.engine.bases.baseline import goldens_in_base
from apigold.files import text
from apigold.files.git.repository import is_sparse
from apigold.files.git.tree import GitTree
from apigold.files.git.work_tree import WorkTree
from apigold.files.tree import Tree, digest_of, shown
from apigold.layout.modules import Layout, lay_out
from apigold.layout.root_finder import lay_out_or_find_roots, with_found_roots
from apigold.layout.selection import select
from apigold.loading.golden_seed import dumps_from_goldens, load_changed
from apigold.loading.load import is_held_by_git
from apigold.project.refs import Fork
from apigold.project.settings import Places
from apigold.project.workspace import Workspace
from apigold.store import names
from apigold.store.snapshot import Snapshot


def changed_schema(
    forks: Sequence[Fork], here: Tree, places: Places, workspace: Workspace
) -> tuple[Snapshot, Tree] | str:
    """Return the schema and the tree to read in place of `here`, or else the reason to load the whole schema."""
    wanted, store = places.schema, places.store
    bases = [(commit, fork.name) for fork in forks for commit in fork.merge_bases]
    if not bases:
        return "there is no base commit"
    if places.given_sources:
        return "a SOURCE was given"
    if store.aliases or store.existing_only:
        return f"`{'aliases' if store.aliases else 'existing-only'}` is set"
    if not places.config_file:
        return "there is no config file"
    base = workspace.git_tree(*bases[0])
    # List the whole commit now. The search for a buf workspace needs that anyway, and smaller listings can reuse it.
    base.entries("")
    # Asking git what changed is faster than hashing every file, but misses changes inside submodules.
    is_plain_checkout = not (here.is_git or workspace.submodules or is_sparse(workspace.repository.top))
    work_tree = WorkTree(base) if is_plain_checkout else None
    workspace.repository.prefetch_for_base(base.identity)
    if not _is_unchanged_since(base, places.config_file, here):
        return f"{shown(places.config_file)} differs from the one in {base.name}"

    def layout_in(tree: Tree) -> Layout:
        if places.schema.sources:
            return lay_out(wanted.sources, (), tree, wanted, workspace, None)
        return lay_out_or_find_roots(wanted.sources, tree, wanted, workspace, None)

    try:
        if not wanted.sources:
            wanted = with_found_roots(places.schema, here, workspace)
            if wanted != with_found_roots(places.schema, base, workspace):
                return f"the import roots differ from those in {base.name}"
        for path in (*wanted.sources, store.goldens):
            if not (is_held_by_git(path, base) and base.kind(path) == "folder" == here.kind(path)):
                return f"{shown(path)} is not a folder both here and in {base.name}"
        goldens = goldens_in_base(base, store.goldens, workspace)
        if not goldens.has_options_mark and here.kind(os.path.join(store.goldens, *names.OPTIONS_MARK.split("/"))):
            return f"the goldens of {base.name} do not record the options of imported types"
        # Read the goldens before asking what changed, so that git searches and protoc loads in the meantime.
        start_server()
        then, stored = layout_in(base), dumps_from_goldens(goldens)
        if work_tree and work_tree.has_only_files_changed:
            here = work_tree
        now = layout_in(here)
        guarded = select(now.digests, wanted.include, now.exclude, is_past=False)
        return load_changed(now, guarded, then, goldens, stored, workspace), here
    except ApigoldError as error:  # If the error is in today's schema, the full check stops at it too.
        return str(error)


def _is_unchanged_since(base: GitTree, path: str, here: Tree) -> bool:
    if not base.holds(path) or not (blob := base.entries(base.name_in_git(path)).files.get("")):
        return False
    if isinstance(here, GitTree):
        return blob == here.entries(base.name_in_git(path)).files.get("")
    return blob == digest_of(text.as_plain_utf8(here.read(path)))
