"""Finds the import roots of a folder when no config names them, in the same way as `init` does."""

import os
from collections.abc import Callable, Collection, Sequence

from apigold.files.tree import Folder, Tree
from apigold.layout import buf_config, roots
from apigold.layout.modules import Layout, import_folders, lay_out
from apigold.layout.selection import WELL_KNOWN, is_selected
from apigold.project.settings import SchemaSettings
from apigold.project.values import ImportRoot
from apigold.project.workspace import Workspace


def with_found_roots(settings: SchemaSettings, tree: Tree, workspace: Workspace) -> SchemaSettings:
    """Fill in the sources, import paths and excludes of a project that names no source.

    `init` guesses that test data and submodules need no guard, and writes that guess into the config for review.
    Here nobody would see the guess, so these files stay guarded. Only vendored import roots are left out.
    """
    folder = tree.folder(workspace.project)
    headers = {} if buf_config.file_in(folder.path, tree) else _headers_in(folder, workspace)
    if not headers:
        return settings._replace(sources=(workspace.project,))
    found = roots.infer_roots(headers)
    own = [root for root in found if not roots.is_vendored(root)] or found
    guarded = {folder.disk_path(path) for path in headers if roots.root_of(path, found) in own}
    if single := _single_project([workspace.project], tree, settings, workspace, guarded):
        return single
    # `init` would write several projects, but roots further up may still give every file a name of its own.
    vendored = [ImportRoot(folder.disk_path(root)) for root in found if root not in own]
    return settings._replace(
        sources=tuple(map(folder.disk_path, own)), import_paths=(*settings.import_paths, *vendored)
    )


def lay_out_or_find_roots(
    folders: Sequence[str],
    tree: Tree,
    settings: SchemaSettings,
    workspace: Workspace,
    is_known: Callable[[str], bool] | None,
) -> Layout:
    """Lay out folders that no config names. Each is an import root, unless other roots resolve more of the imports.

    `is_known` is as for `lay_out`. It is None if the folders are not arguments, and then the whole project is searched.
    """
    layout = lay_out(folders, (), tree, settings, workspace, is_known)
    missing = _missing_imports(layout, workspace)
    if missing and (found := _single_project(folders if is_known else [workspace.project], tree, settings, workspace)):
        other = lay_out(found.sources, (), tree, found, workspace, None)
        if missing - _missing_imports(other, workspace):
            return other
    return layout


def roots_of_checkouts(
    sides: Sequence[tuple[Tree, str]], settings: SchemaSettings, workspace: Workspace
) -> list[tuple[Tree, SchemaSettings]]:
    """Find the roots in each folder of a diff, if either is a checkout whose import roots lie further down.

    Both are then searched, so that their files are named alike. The list is empty if the folders are roots themselves.
    """
    if not all(os.path.isabs(path) and tree.kind(path) == "folder" for tree, path in sides):
        return []
    if not any(_has_roots_below(path, tree, settings, workspace) for tree, path in sides):
        return []
    found = [(tree, _single_project([path], tree, settings, workspace)) for tree, path in sides]
    projects = [(tree, settings) for tree, settings in found if settings]
    return projects if len(projects) == len(sides) else []


def _has_roots_below(path: str, tree: Tree, settings: SchemaSettings, workspace: Workspace) -> bool:
    """Tell whether imports, a buf configuration or a name such as `proto` point to an import root inside the folder."""
    headers = {} if buf_config.file_in(path, tree) else _headers_in(tree.folder(path), workspace)
    imports = {name for header in headers.values() for name in header.imports if not name.startswith(WELL_KNOWN)}
    import_paths = import_folders(settings, tree)
    not_found = {name for name in imports - headers.keys() if not any(each.digest(name) for each in import_paths)}
    if roots.roots_by_imports(headers, not_found):
        return True
    if not imports.isdisjoint(headers):
        return False
    subfolders = {os.path.join(path, name.partition("/")[0]) for name in headers if "/" in name}
    return any(map(roots.conventional_root, headers)) or any(buf_config.file_in(each, tree) for each in subfolders)


def _headers_in(folder: Folder, workspace: Workspace) -> dict[str, roots.Header]:
    return roots.read_headers(folder, folder.listing(".proto", "ignored"), workspace.cache)


def _missing_imports(layout: Layout, workspace: Workspace) -> set[str]:
    """Return the imports of the layout's own files that nothing supplies."""
    imports: set[str] = set()
    for root in layout.source_roots:
        own = {name: digest for name, digest in layout.digests.items() if layout.import_path.folder_of(name) is root}
        for name, header in roots.read_headers(root, own, workspace.cache).items():
            if is_selected(name, (), layout.exclude):
                imports.update(header.imports)
    return {name for name in imports if layout.import_path.folder_of(name) is None}


def _single_project(
    folders: Sequence[str],
    tree: Tree,
    settings: SchemaSettings,
    workspace: Workspace,
    also_guarded: Collection[str] = (),
) -> SchemaSettings | None:
    """Return the settings that `init` would write for these folders, unless it would write several projects."""
    from apigold.layout.discovery import Discovery

    projects = Discovery(folders, tree, settings, workspace, also_guarded=also_guarded).projects()
    return projects[0].schema if len(projects) == 1 else None
