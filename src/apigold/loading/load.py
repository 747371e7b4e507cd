"""Opens the sources that a command or the config names, of whatever kind, and loads them as one snapshot."""

import os
from collections.abc import Callable, Sequence

from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.files.disk import nearest_name
from apigold.files.tree import Tree, is_within, shown
from apigold.layout.dependencies.import_paths import origin_of_import_path
from apigold.layout.modules import lay_out
from apigold.layout.root_finder import lay_out_or_find_roots, roots_of_checkouts, with_found_roots
from apigold.layout.selection import select
from apigold.loading.proto_schema import ProtoSchema
from apigold.loading.readers import Kind, is_one_file, kind_of
from apigold.loading.seeds import load_cached, load_commit
from apigold.project.settings import SchemaSettings
from apigold.project.workspace import Workspace, submodule_error
from apigold.store import pins
from apigold.store.snapshot import Part, Snapshot
from apigold.store.stored_goldens import StoredGoldens

# Tells whether the other side of the comparison has an import name. With that, a single file or a subfolder can be
# given the import names that it has on the other side.
IsKnown = Callable[[str], bool]


def load_schema(
    given: Sequence[str],
    tree: Tree,
    wanted: SchemaSettings,
    workspace: Workspace,
    is_known: IsKnown = lambda name: False,
    today: Snapshot | None = None,
    sibling: Snapshot | None = None,
) -> Snapshot:
    """Load the `given` sources, or else the project's. Files that are given one by one make a partial snapshot.

    When loading a commit, pass the current schema as `today` to compile only the files that differ from it; a file that
    does not compile is then no error. A similar schema, the `sibling`, saves compiling but never changes the result.
    """
    if any(path.startswith("git:") for path in given or wanted.sources):
        tree, given, wanted = _in_commit(given, wanted, workspace)
    _check_import_paths(tree, wanted, workspace)
    for folder in workspace.empty_submodules():
        if not tree.is_commit and any(is_within(path, folder) for path in given or wanted.sources):
            raise submodule_error(folder)
    is_inferred = not given and not wanted.sources
    if is_inferred:
        wanted = with_found_roots(wanted, tree, workspace)
    for path in () if tree.is_git else given:
        _refuse_bare_git_ref(path, tree, workspace)
    sources = _kinds_of(given or wanted.sources, tree)

    for path in (path for path, kind in sources.items() if kind in ("goldens", "golden")):
        if is_inferred:
            raise NoSchemaError(f"no schema found in {tree.label(workspace.project)}")
        if len(sources) > 1:
            raise ApigoldError("goldens cannot be combined with another source")
        from apigold.loading.readers.goldens import SingleGolden

        return StoredGoldens(tree.folder(path)) if sources[path] == "goldens" else SingleGolden(path, tree)
    folders = [path for path, kind in sources.items() if kind == "protos"]
    files = [path for path, kind in sources.items() if kind == "proto"]
    layout = None
    if (given or is_inferred) and len(folders) == len(sources):
        layout = lay_out_or_find_roots(folders, tree, wanted, workspace, is_known if given else None)
    elif folders or files:
        layout = lay_out(folders, files, tree, wanted, workspace, is_known if given else None)
    schema: Snapshot
    if layout and len(folders) + len(files) == len(sources):
        guarded = select(layout.digests, wanted.include, layout.exclude, tree.is_commit)
        if isinstance(today, ProtoSchema):
            schema = load_commit(tree.identity, layout, guarded, today)
        else:
            schema = load_cached(layout, guarded, workspace, sibling if isinstance(sibling, ProtoSchema) else None)
    else:
        from apigold.loading.descriptor_schema import load_descriptors

        schema = load_descriptors(sources, layout, tree, wanted, workspace)
    subfolders = layout.subfolders if layout else ()
    is_part = given and (subfolders or any(is_one_file(path, kind) for path, kind in sources.items()))
    return schema.as_part(Part(subfolders)) if is_part else schema


def load_both(first: str, second: str, wanted: SchemaSettings, workspace: Workspace) -> tuple[Snapshot, Snapshot]:
    """Load the two sides of a diff, so that a file has the same import name on both."""
    if is_whole_commit(first) and _is_whole_project(second, wanted, workspace):
        loaded = load_schema([first], workspace.disk, wanted, workspace)
        return loaded, load_schema((), workspace.disk, wanted, workspace, sibling=loaded)
    if is_whole_commit(second) and not wanted.sources and _is_whole_project(first, wanted, workspace):
        return load_both(second, first, wanted, workspace)[::-1]
    if sides := _checkouts([first, second], wanted, workspace):
        loaded = load_schema((), *sides[0], workspace)
        return loaded, load_schema((), *sides[1], workspace, sibling=loaded)
    loaded = load_schema([first], workspace.disk, wanted, workspace)
    if second.endswith(".proto"):
        return loaded, load_schema([second], workspace.disk, wanted, workspace, loaded.has_file)
    return loaded, load_schema([second], workspace.disk, wanted, workspace, sibling=loaded)


def _is_whole_project(source: str, wanted: SchemaSettings, workspace: Workspace) -> bool:
    """Return whether the source is the project's folder or, without a config, a folder with all its import roots."""
    if source == workspace.project or wanted.sources or not is_within(source, workspace.project):
        return source == workspace.project
    return all(is_within(root, source) for root in with_found_roots(wanted, workspace.disk, workspace).sources)


def _checkouts(
    sources: Sequence[str], wanted: SchemaSettings, workspace: Workspace
) -> list[tuple[Tree, SchemaSettings]]:
    """Return the tree and the settings of each side of a diff, if their import roots have to be searched for."""
    sides: list[tuple[Tree, str]] = []
    for source in sources:
        tree: Tree = workspace.disk
        if source.startswith("git:"):
            tree, paths, _ = _in_commit([source], wanted, workspace)
            if not paths and wanted.sources:
                return []
            source = paths[0] if paths else workspace.project
        sides.append((tree, source))
    return roots_of_checkouts(sides, wanted, workspace)


def is_whole_commit(source: str) -> bool:
    """Return whether the source is `git:REF`, without a path."""
    return source.startswith("git:") and source.count(":") == 1


def _check_import_paths(tree: Tree, wanted: SchemaSettings, workspace: Workspace) -> None:
    """Raise an error for an import path that does not exist, unless pinned copies of its files can stand in."""
    for path in (root.folder for root in wanted.import_paths):
        if tree.is_commit or any(each.kind(path) for each in (tree, workspace.disk)):
            continue
        if not (pins.stored_pins(wanted.goldens_folder, tree) and origin_of_import_path(path, tree, workspace)):
            raise NoSchemaError(f"{workspace.disk.label(path)}: the import path is no folder{nearest_name(path)}")


def is_held_by_git(source: str, tree: Tree) -> bool:
    return os.path.isabs(source) and tree.holds(source)


def _in_commit(
    given: Sequence[str], wanted: SchemaSettings, workspace: Workspace
) -> tuple[Tree, Sequence[str], SchemaSettings]:
    """Resolve `git:REF[:PATH]` sources to the commit's tree, and to plain paths in the arguments or the settings."""
    sources = given or wanted.sources
    parts = [source.removeprefix("git:").partition(":") for source in sources]
    if not all(source.startswith("git:") for source in sources) or len({ref for ref, _, _ in parts}) > 1:
        raise ApigoldError("a git: source can only be combined with others from the same commit")
    ref = parts[0][0]
    tree = workspace.tree_at(ref)
    paths = tuple(path_in_commit(path, workspace) for _, colon, path in parts if colon)
    if not given:
        return tree, (), wanted._replace(sources=paths)
    for source in () if paths else wanted.sources:
        if not is_held_by_git(source, tree):
            raise ApigoldError(f"git:{ref}: the configured source {source} is not in git; use git:{ref}:PATH")
    return tree, paths, wanted


def path_in_commit(path: str, workspace: Workspace) -> str:
    """Resolve the PATH of `git:REF:PATH`. As in git, it starts at the top level unless it begins with `./` or `../`."""
    start = os.getcwd() if path.startswith(("./", "../")) else workspace.repository.top
    return os.path.normpath(os.path.join(start, path))


def _refuse_bare_git_ref(path: str, tree: Tree, workspace: Workspace) -> None:
    """Raise an error that suggests `git:` if a source does not exist as a path, but names a branch, tag or commit."""
    if workspace.top_level and os.path.isabs(path) and not tree.kind(path):
        name = shown(path)
        if workspace.repository.commit(name.partition(":")[0]):
            raise NoSchemaError(f"{name}: no such file or folder; for that version in git, write git:{name}")


def _kinds_of(paths: Sequence[str], tree: Tree) -> dict[str, Kind]:
    """Tell each source's kind. In a commit, one that did not exist yet is skipped, as long as another exists."""
    sources, failures = {}, []
    for path in dict.fromkeys(paths):
        try:
            sources[path] = kind_of(path, tree)
        except NoSchemaError as error:
            failures.append(error)
    if failures and not (sources and tree.is_commit):
        raise failures[0]
    return sources
