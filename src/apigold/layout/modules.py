"""From folders and .proto files to import roots, and the import name of each file to guard."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.files.prefixed import under_prefix
from apigold.files.tree import Folder, Tree, is_within, relative
from apigold.layout import buf_config, nanopb, roots
from apigold.layout.buf_config import Module
from apigold.layout.dependencies.resolver import Dependencies
from apigold.layout.import_path import ImportPath
from apigold.layout.listing import own_files, split_excludes
from apigold.project import globs
from apigold.project.settings import SchemaSettings
from apigold.project.workspace import Workspace

_Listing = tuple[Folder, dict[str, str]]  # A root, and the digests of its files by import name.


class Layout(NamedTuple):
    """`digests` has every .proto that the sources name, before `include` and what is left of `exclude`."""

    digests: dict[str, str]
    source_roots: list[Folder]
    import_path: ImportPath
    subfolders: tuple[str, ...]  # The import name prefixes of folders that are only a part of the schema.
    options_digests: dict[str, str]  # Of nanopb's .options files.
    dependencies: Dependencies
    exclude: Sequence[str]  # The globs that are about import names. Those about paths have been applied.
    identity: object  # Layouts that have the same are likely to have much the same files.

    @property
    def roots(self) -> list[str]:
        return [folder.path for folder in self.import_path.roots]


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
    by_path = {root: tree.folder(root) for root in source_roots}

    listings = [(by_path[module.root], own_files(module, by_path, tree, wanted, workspace)) for module in modules]
    for path, root in file_roots.items():
        name = relative(path, root)
        listings.append((by_path[root], {name: by_path[root].digest(name) or ""}))
        if digest := by_path[root].digest(nanopb.options_name(name)):
            listings[-1][1][nanopb.options_name(name)] = digest
    if not any(listing for _, listing in listings):
        raise NoSchemaError(f"no schema found in {', '.join(map(tree.label, folders))}")
    exclude = _drop_excluded_paths(listings, wanted.exclude, workspace.project)
    digests, own = _merged(listings)
    options_files = {name: own.pop(name) for name in [name for name in own if name.endswith(nanopb.SUFFIX)]}
    options_digests = {name: digests.pop(name) for name in options_files}
    if not digests:
        cause = ": every file is excluded" if wanted.exclude else ""
        raise NoSchemaError(f"no schema found in {', '.join(map(tree.label, [*folders, *files]))}{cause}")
    dependencies = Dependencies(lambda: (root.disk_path(name) for name, root in own.items()), tree, wanted, workspace)
    top = workspace.top_level or workspace.project
    siblings = [root for folder in folders for root in buf_config.sibling_roots(folder, top, tree)]
    import_roots = [*by_path.values(), *import_folders(wanted, tree), dependencies]
    import_roots += [tree.folder(root) for root in dict.fromkeys(siblings) if root not in by_path]
    return Layout(
        digests,
        list(by_path.values()),
        ImportPath(import_roots, own, options_files),
        tuple(subfolders),
        options_digests,
        dependencies,
        exclude,
        (tree.is_commit, folders, files, wanted.import_paths, wanted.include, wanted.exclude),
    )


def import_folders(wanted: SchemaSettings, tree: Tree) -> list[Folder]:
    return [under_prefix(root.prefix, tree.folder(root.folder)) for root in wanted.import_paths]


def _drop_excluded_paths(listings: Sequence[_Listing], exclude: Sequence[str], project: str) -> list[str]:
    """Returns the globs that are left."""
    if not exclude:
        return []
    paths: dict[str, tuple[dict[str, str], str]] = {}
    for root, listing in listings:
        start = "" if root.path == project else relative(root.path, project) + "/"
        paths |= {start + name: (listing, name) for name in listing}
    by_name, by_path = split_excludes(exclude, [name for _, name in paths.values()], paths)
    for path, (listing, name) in paths.items() if by_path else ():
        if globs.matches(path, by_path):
            del listing[name]
    return by_name


def _merged(listings: Sequence[_Listing]) -> tuple[dict[str, str], dict[str, Folder]]:
    """The digest and the root of each file."""
    digests: dict[str, str] = {}
    homes: dict[str, Folder] = {}
    for root, listing in listings:
        for name in listing.keys() & digests.keys():
            if listing[name] != digests[name]:
                raise ApigoldError(
                    f"{homes[name].label(name)} and {root.label(name)} have one import name; "
                    "exclude one by its path, or give it a `[[projects]]` entry of its own"
                )
        digests |= listing
        homes |= dict.fromkeys(listing, root)
    return digests, homes


def _enclosing_root(
    folder: str, project_modules: list[Module], tree: Tree, is_known: Callable[[str], bool]
) -> str | None:
    """The import root of the other side's schema, if the folder lies below it."""
    listed = tree.folder(folder).names(".proto", "clutter")
    if any(map(is_known, listed)):
        return None
    for root in _ancestors(folder):
        prefix = relative(folder, root)
        if any(is_known(f"{prefix}/{name}") for name in listed):
            return root
        if any(module.root == root for module in project_modules) and any(
            map(is_known, tree.folder(root).names(".proto", "clutter"))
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
    for outer in _plain_roots(wanted):
        if outer != module.root and is_within(module.root, outer):
            folder, prefix = tree.folder(module.root), relative(module.root, outer) + "/"
            headers = roots.read_headers(folder, folder.listing(".proto", "ignored"), workspace.cache)
            if "" in roots.infer_roots({prefix + name: header for name, header in headers.items()}):
                return module.named_from(outer)
    return module


def _plain_roots(wanted: SchemaSettings) -> list[str]:
    return [root.folder for root in wanted.import_paths if not root.prefix]


def _root_of_file(
    path: str, project_roots: list[str], tree: Tree, wanted: SchemaSettings, is_known: Callable[[str], bool]
) -> str:
    ancestors = _ancestors(path)
    for candidates in (
        [root for root in ancestors if root in project_roots],
        [root for root in reversed(ancestors) if is_known(relative(path, root))],
        [root for root in _plain_roots(wanted) if root in ancestors],
    ):
        if candidates:
            return candidates[0]
    header = roots.header_of(tree.read(path))
    for root in ancestors:
        if any(name != relative(path, root) and tree.folder(root).digest(name) for name in header.imports):
            return root
    folder = relative(path, ancestors[-1])
    return os.path.normpath(os.path.join(ancestors[-1], roots.infer_roots({folder: header._replace(imports=[])})[0]))
