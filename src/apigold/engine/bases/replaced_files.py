"""Finds files that a base guarded and that still exist, but whose types the schema now takes from other files.

Goldens record no paths, so without this a stale copy could stand in for a file that goes on changing.
"""

from collections.abc import Sequence
from os.path import realpath

from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.engine.bases.configs import config_in
from apigold.files.tree import Tree, is_within, relative
from apigold.layout.modules import Layout, lay_out
from apigold.layout.root_finder import with_found_roots
from apigold.loading.left_out import declared_in_files
from apigold.loading.load import is_held_by_git
from apigold.loading.proto_schema import ProtoSchema
from apigold.project import globs
from apigold.project.settings import SchemaSettings, Settings
from apigold.project.workspace import Workspace
from apigold.store import names
from apigold.store.golden_format import declared_in
from apigold.store.snapshot import Snapshot
from apigold.store.stored_goldens import StoredGoldens


def replaced_since(
    commit: Tree,
    old: Snapshot,
    sources: Snapshot | None,
    today: Snapshot,
    here: Tree,
    settings: Settings,
    workspace: Workspace,
) -> dict[str, str]:
    """Map each top-level symbol of `old` that now comes from a copy to the file that `commit` guarded.

    `sources` is what today's settings select in the commit, if that has been loaded already.
    """
    if not isinstance(today, ProtoSchema) or today.partial:
        return {}
    folder = old.folder.path if isinstance(old, StoredGoldens) else settings.store.goldens
    try:
        projects = config_in(commit, settings).projects
    except ApigoldError:  # The note on loosened settings reports a config that cannot be read.
        projects = []
    wanted = next((project.schema for project in projects if project.store.goldens == folder), settings.schema)
    then = sources.layout if isinstance(sources, ProtoSchema) and wanted == settings.schema else None
    then = then or _layout_in(commit, wanted, workspace)
    # The files of a project that left the config may now belong to any of the other projects.
    others = config_in(here, settings).projects if folder != settings.store.goldens else ()
    spared = [source for project in others if project.name != settings.name for source in project.schema.sources]
    return _replaced(then, old, today, here, settings, spared) if then else {}


def _layout_in(commit: Tree, wanted: SchemaSettings, workspace: Workspace) -> Layout | None:
    """List the .proto files that these settings select in a commit. Return None if there are none."""
    wanted = wanted if wanted.sources else with_found_roots(wanted, commit, workspace)
    sources = [source for source in wanted.sources if is_held_by_git(source, commit)]
    folders = [source for source in sources if commit.kind(source) == "folder"]
    files = [source for source in sources if source.endswith(".proto") and commit.kind(source) == "file"]
    try:
        return lay_out(folders, files, commit, wanted, workspace, None)
    except NoSchemaError:
        return None


def _replaced(
    then: Layout, goldens: Snapshot, today: ProtoSchema, here: Tree, settings: Settings, spared: Sequence[str]
) -> dict[str, str]:
    """Compare the files of the layout `then` with those guarded today. Files in the folders `spared` do not count."""

    def is_guarded(path: str) -> bool:
        for root in today.layout.source_roots:
            name = relative(realpath(path), realpath(root.path))
            # Equal files with one import name are guarded as one, since it is an error for them to differ.
            if today.has_file(name) and root.digest(name) == today.layout.digests.get(name):
                is_chosen = today.source_path(name) == root.disk_path(name)
                if is_chosen or not globs.matches(relative(path, settings.project), settings.schema.exclude):
                    return True
        return False

    found: dict[str, str] = {}
    for name in then.digests:
        old = then.import_path.folder_of(name)
        new = today.layout.import_path.folder_of(name) if name in today.layout.digests else None
        if not old or (new and new.path == old.path and today.has_file(name)) or not goldens.has_file(name):
            continue
        path = old.disk_path(name)
        if here.kind(path) != "file" or any(is_within(path, folder) for folder in spared) or is_guarded(path):
            continue
        sources = {each: today.file_declaring(each) for each in declared_in(goldens.body(names.file_path(name)))}
        # A file that is reached through a symbolic link has two paths, but is still the same file.
        elsewhere = {
            symbol
            for symbol, file in sources.items()
            if file and realpath(today.source_path(file) or "") != realpath(path)
        }
        declared = declared_in_files(here.folder(old.path), [name], elsewhere)[name]
        found |= dict.fromkeys(sorted(declared & elsewhere), here.label(path))
    return found
