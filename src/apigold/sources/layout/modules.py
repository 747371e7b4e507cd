"""From folders and .proto files to import roots, and the import name of each file to guard."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.files.tree import Folder, Tree, is_within, relative
from apigold.project.settings import SchemaSettings
from apigold.project.workspace import Workspace
from apigold.sources import nanopb
from apigold.sources.layout import buf_config, roots
from apigold.sources.layout.buf_config import Module
from apigold.sources.layout.import_path import ImportPath

_BUF_HINT = "buf.yaml's deps are never fetched: run `buf export . -o DIR` and pass `-I DIR`"


class Layout(NamedTuple):
    """`digests` has every .proto that the sources name, before `include` and `exclude`."""

    digests: dict[str, str]
    source_roots: list[Folder]
    import_path: ImportPath
    subfolders: tuple[str, ...]  # The import name prefixes of folders that are only a part of the schema.
    options_digests: dict[str, str]  # Of nanopb's .options files.

    @property
    def roots(self) -> list[str]:
        return [folder.path for folder in self.import_path.roots]


def with_inferred_sources(wanted: SchemaSettings, tree: Tree, workspace: Workspace) -> SchemaSettings:
    """For a project that names no source."""
    found, vendored = _inferred_roots(workspace.project, tree, workspace)
    sources = [root for root in found if root not in wanted.import_paths] or found
    return wanted._replace(sources=tuple(sources), import_paths=(*wanted.import_paths, *vendored))


def _inferred_roots(project: str, tree: Tree, workspace: Workspace) -> tuple[list[str], list[str]]:
    """The project's own, and the vendored."""
    folder = tree.folder(project)
    if any(map(folder.digest, buf_config.FILE_NAMES)):
        return [project], []
    headers = roots.read_headers(folder, folder.listing(".proto", "ignored"), workspace.cache)
    found = roots.infer_roots(headers) if headers else [""]
    own = [root for root in found if not roots.is_vendored(root)] or found
    return [folder.disk_path(root) for root in own], [folder.disk_path(root) for root in found if root not in own]


def lay_out(
    folders: Sequence[str],
    files: Sequence[str],
    tree: Tree,
    wanted: SchemaSettings,
    workspace: Workspace,
    is_known: Callable[[str], bool] | None,
) -> Layout:
    """`is_known` tells which import names the other side has, so that a file or subfolder is given the same ones."""
    project_folders = [source for source in wanted.sources if is_known and tree.kind(source) == "folder"]
    project_modules = [module for folder in project_folders for module in buf_config.modules_in(folder, tree)]
    modules, subfolders = [], []
    for module in (module for folder in folders for module in buf_config.modules_in(folder, tree)):
        outer = _enclosing_root(module.root, project_modules, tree, is_known) if is_known else None
        if outer:
            subfolders.append(relative(module.root, outer) + "/")
            modules.append(module.named_from(outer))
        else:
            modules.append(_under_import_path(module, tree, wanted, workspace))
    if not files and not subfolders:
        project_modules = []
    project_roots = [module.root for module in modules + project_modules]
    file_roots = {
        path: _root_of_file(path, project_roots, tree, wanted, is_known or (lambda name: False)) for path in files
    }
    source_roots = [*(module.root for module in modules), *file_roots.values(), *project_roots]
    by_path = {root: tree.folder(root) for root in (*source_roots, *wanted.import_paths)}

    digests: dict[str, str] = {}
    own: dict[str, Folder] = {}
    listings = [(module.root, _listing(module, tree, list(by_path))) for module in modules]
    for path, root in file_roots.items():
        name = relative(path, root)
        listings.append((root, {name: by_path[root].digest(name) or ""}))
        if digest := by_path[root].digest(nanopb.options_name(name)):
            listings[-1][1][nanopb.options_name(name)] = digest
    options_digests: dict[str, str] = {}
    options_files: dict[str, Folder] = {}
    for root, listing in listings:
        for name in [name for name in listing if name.endswith(nanopb.SUFFIX)]:
            options_digests[name], options_files[name] = listing.pop(name), by_path[root]
        for name in listing.keys() & digests.keys():
            if listing[name] != digests[name]:
                raise ApigoldError(f"{own[name].label(name)} and {by_path[root].label(name)} have one import name")
        digests |= listing
        own |= dict.fromkeys(listing, by_path[root])
    if not digests:
        raise NoSchemaError(f"no schema found in {', '.join(map(tree.label, folders))}")
    hint = _BUF_HINT if any(module.has_dependencies for module in modules + project_modules) else ""
    import_path = ImportPath(list(by_path.values()), workspace.disk, own, hint, options_files)
    return Layout(
        digests,
        [by_path[root] for root in dict.fromkeys(source_roots)],
        import_path,
        tuple(subfolders),
        options_digests,
    )


def _listing(module: Module, tree: Tree, all_roots: list[str]) -> dict[str, str]:
    if tree.kind(module.root) != "folder":
        raise NoSchemaError(f"{tree.label(module.root)}: no such folder")
    deeper_roots = [root for root in all_roots if root != module.root and is_within(root, module.root)]
    left_out, kept = (
        tuple(f"{relative(path, module.root)}/" for path in paths)
        for paths in ((*module.excludes, *deeper_roots), module.includes)
    )
    listing = tree.folder(module.root).listing((".proto", nanopb.SUFFIX), "ignored")
    return {n: digest for n, digest in listing.items() if not n.startswith(left_out) and n.startswith(kept or "")}


def _enclosing_root(
    folder: str, project_modules: list[Module], tree: Tree, is_known: Callable[[str], bool]
) -> str | None:
    """The import root of the other side's schema, if the folder lies below it."""
    listed = tree.folder(folder).listing(".proto", "clutter")
    if any(map(is_known, listed)):
        return None
    for root in _ancestors(folder):
        prefix = relative(folder, root)
        if any(is_known(f"{prefix}/{name}") for name in listed):
            return root
        if any(module.root == root for module in project_modules) and any(
            map(is_known, tree.folder(root).listing(".proto", "clutter"))
        ):
            return root
    return None


def _ancestors(path: str) -> list[str]:
    """Nearest first."""
    ancestors = [os.path.dirname(path)]
    while ancestors[-1] != os.path.dirname(ancestors[-1]):
        ancestors.append(os.path.dirname(ancestors[-1]))
    return ancestors


def _under_import_path(module: Module, tree: Tree, wanted: SchemaSettings, workspace: Workspace) -> Module:
    """With `proto/shop -I proto`, files that import one another as `shop/...` must be named so."""
    for outer in wanted.import_paths:
        if outer != module.root and is_within(module.root, outer):
            folder, prefix = tree.folder(module.root), relative(module.root, outer) + "/"
            headers = roots.read_headers(folder, folder.listing(".proto", "ignored"), workspace.cache)
            if "" in roots.infer_roots({prefix + name: header for name, header in headers.items()}):
                return module.named_from(outer)
    return module


def _root_of_file(
    path: str, project_roots: list[str], tree: Tree, wanted: SchemaSettings, is_known: Callable[[str], bool]
) -> str:
    ancestors = _ancestors(path)
    for candidates in (
        [root for root in ancestors if root in project_roots],
        [root for root in reversed(ancestors) if is_known(relative(path, root))],
        [root for root in wanted.import_paths if root in ancestors],
    ):
        if candidates:
            return candidates[0]
    header = roots.header_of(tree.read(path))
    for root in ancestors:
        if any(name != relative(path, root) and tree.folder(root).digest(name) for name in header.imports):
            return root
    folder = relative(path, ancestors[-1])
    return os.path.normpath(os.path.join(ancestors[-1], roots.infer_roots({folder: header._replace(imports=[])})[0]))
