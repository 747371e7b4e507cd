"""`--changed`: choosing a base whose goldens can stand in for the files that have not changed."""

from collections.abc import Sequence

from apigold.base.errors import ApigoldError
from apigold.files import text
from apigold.files.sparse import SparseTree
from apigold.files.tree import Tree, digest_of
from apigold.project.refs import Fork
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.sources.changed_schema import Base, ChangedSchema
from apigold.sources.layout.modules import lay_out
from apigold.sources.load import is_held_by_git
from apigold.sources.selection import select
from apigold.store.snapshot import Snapshot, StoredGoldens


def tree_for(settings: Settings, workspace: Workspace) -> Tree:
    """The working tree, with git's digests where these can be had."""
    if workspace.submodules or isinstance(workspace.disk, SparseTree):
        return workspace.disk
    tree = workspace.work_tree
    is_all_in_git = all(
        tree.kind(path) == workspace.disk.kind(path) for path in (*settings.schema.sources, settings.store.goldens)
    )
    return tree if is_all_in_git else workspace.disk


def changed_schema(forks: Sequence[Fork], tree: Tree, settings: Settings, workspace: Workspace) -> Snapshot | None:
    """None where everything must be compiled after all."""
    wanted, store = settings.schema, settings.store
    bases = [(commit, fork.name) for fork in forks for commit in fork.merge_bases]
    if not bases or not settings.config_file or settings.given_sources or store.aliases or store.existing_only:
        return None
    base = workspace.git_tree(*bases[0])
    paths = [settings.config_file, store.goldens, *wanted.sources]
    if not wanted.sources or not all(is_held_by_git(path, base) and base.kind(path) for path in paths):
        return None
    config = base.entries(base.name_in_git(settings.config_file))[0]
    if config.id != digest_of(text.as_plain_utf8(workspace.disk.read(settings.config_file))):
        return None
    try:
        if not all(each.kind(path) == "folder" for path in wanted.sources for each in (tree, base)):
            return None
        then, now = (lay_out(wanted.sources, (), each, wanted, workspace, None) for each in (base, tree))
        guarded = select(now.digests, wanted.include, now.exclude, is_past=False)
        return ChangedSchema(now, guarded, workspace, Base(then, StoredGoldens(base.folder(store.goldens))))
    except ApigoldError:  # The full check says what is wrong, in its usual words.
        return None
