"""Telling what kind each SOURCE is, and loading them as one snapshot."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from apigold import limits
from apigold.config import Settings
from apigold.errors import ApigoldError, NoSchemaError, did_you_mean
from apigold.files import text
from apigold.files.tree import Tree
from apigold.sources.import_path import ImportPath
from apigold.sources.layout import Layout, lay_out, with_inferred_sources
from apigold.sources.proto_schema import ProtoSchema
from apigold.sources.selection import select
from apigold.store import names
from apigold.store.snapshot import Snapshot, StoredGoldens
from apigold.workspace import Workspace

if TYPE_CHECKING:
    from apigold.sources.descriptor_schema import FoundFile

Kind = Literal["proto folder", "proto file", "python folder", "python file", "goldens", "golden", "other"]


def load_schema(
    given: Sequence[str],
    tree: Tree,
    settings: Settings,
    workspace: Workspace,
    is_known: Callable[[str], bool] = lambda name: False,
) -> Snapshot:
    """The `given` sources, or else the project's. Files that were given one by one make a partial snapshot."""
    sources = list(given or settings.sources)
    if any(source.startswith("git:") for source in sources):
        tree, sources, given = _in_commit(sources, bool(given), settings, workspace)
    for path in settings.import_paths:
        if not tree.is_commit and workspace.disk.kind(path) != "folder":
            raise ApigoldError(f"{workspace.disk.label(path)}: the import path is no folder{_nearest(path)}")
    inferred = not sources
    if inferred:
        settings = with_inferred_sources(settings, tree, workspace)
        sources = list(settings.sources)
    kinds = _kinds_of(sources, tree)

    if {"goldens", "golden"}.intersection(kinds.values()):
        if inferred:
            raise NoSchemaError(f"no schema found in {tree.label(settings.project)}")
        if len(sources) > 1:
            raise ApigoldError("goldens cannot be combined with another source")
        return _load_goldens(sources[0], kinds[sources[0]], tree)

    folders, files = ([source for source in kinds if kinds[source] == kind] for kind in ("proto folder", "proto file"))
    others = {source: kind for source, kind in kinds.items() if not kind.startswith("proto")}
    layout = (
        lay_out(folders, files, tree, settings, workspace, is_known if given else None) if folders or files else None
    )
    schema: Snapshot
    if layout and not others:
        roots = [folder.path for folder in layout.import_path.roots]
        key = ("schema", tree.is_commit, sources, roots, settings.include, settings.exclude)
        schema = ProtoSchema(layout, select(layout.digests, settings, tree.is_commit), workspace, key)
    else:
        schema = _load_descriptors(others, layout, tree, settings, workspace)
    schema.subfolders = layout.subfolders if layout and given else ()
    schema.partial = bool(schema.subfolders) or (
        bool(given)
        and any(
            kind.endswith("file") or (source.startswith("py:") and source.endswith("_pb2"))
            for source, kind in kinds.items()
        )
    )
    return schema


def _in_commit(
    sources: list[str], were_given: bool, settings: Settings, workspace: Workspace
) -> tuple[Tree, list[str], list[str]]:
    """The tree that `git:REF[:PATH]` names, the sources in it, and those of them that were given by name."""
    parts = [source.removeprefix("git:").partition(":") for source in sources]
    if not all(source.startswith("git:") for source in sources) or len({ref for ref, _, _ in parts}) > 1:
        raise ApigoldError("a git: source can only be combined with others from the same commit")
    ref, top = parts[0][0], workspace.repository.top
    tree = workspace.git_tree(workspace.repository.require_commit(ref), ref)
    paths = [
        os.path.normpath(os.path.join(os.getcwd() if path.startswith(("./", "../")) else top, path))
        for _, colon, path in parts
        if colon
    ]
    if paths or not were_given:
        return tree, paths, paths if were_given else []
    for source in settings.sources:
        if not is_held_by_git(source, tree):
            raise ApigoldError(f"git:{ref}: the configured source {source} is not in git; use git:{ref}:PATH")
    return tree, list(settings.sources), []


def is_held_by_git(source: str, tree: Tree) -> bool:
    return os.path.isabs(source) and tree.holds(source)


def _kinds_of(sources: Sequence[str], tree: Tree) -> dict[str, Kind]:
    """A commit may be older than some of the sources, and still has the others."""
    kinds, failures = {}, []
    for source in sources:
        try:
            kinds[source] = _kind_of(source, tree)
        except NoSchemaError as error:
            failures.append(error)
    if failures and not (kinds and tree.is_commit):
        raise failures[0]
    return kinds


def _kind_of(source: str, tree: Tree) -> Kind:
    if not os.path.isabs(source):
        return "other"
    found = tree.kind(source)
    if found is None and tree.is_git and not tree.is_commit and os.path.exists(source):
        raise NoSchemaError(f"{tree.label(source)}: on disk, but not in git's index; add it, or check without --staged")
    if found is None:
        raise NoSchemaError(f"{tree.label(source)}: no such file or folder{'' if tree.is_git else _nearest(source)}")
    if found == "folder":
        folder = tree.folder(source)
        if folder.has_any(".proto"):
            return "proto folder"
        if folder.has_any("_pb2.py"):
            return "python folder"
        if StoredGoldens(folder).is_empty:
            raise NoSchemaError(f"no schema found in {tree.label(source)}: no .proto, _pb2.py or golden files")
        return "goldens"
    if source.endswith((".proto", ".py")):
        return "proto file" if source.endswith(".proto") else "python file"
    if source.endswith(names.SUFFIX):
        is_set = re.match(r"(?:\s|#.*\n)*file\b", text.decode(tree.read(source, limits.DESCRIPTOR_SET_BYTES)))
        return "other" if is_set else "golden"
    return "other"


def _nearest(path: str) -> str:
    folder, name = os.path.split(path)
    return did_you_mean(name, os.listdir(folder)) if os.path.isdir(folder) else ""


def _load_goldens(source: str, kind: Kind, tree: Tree) -> Snapshot:
    if kind == "goldens":
        return StoredGoldens(tree.folder(source))
    from apigold.store.lone_golden import LoneGolden

    return LoneGolden(tree.folder(os.path.dirname(source)), os.path.basename(source))


def _load_descriptors(
    kinds: dict[str, Kind], layout: Layout | None, tree: Tree, settings: Settings, workspace: Workspace
) -> Snapshot:
    from apigold.sources.descriptor_schema import DescriptorSchema, FoundFile, by_name, compiled

    roots = [tree.folder(path) for path in settings.import_paths]
    import_path = layout.import_path if layout else ImportPath(roots, workspace.disk, {})
    found = [file for source, kind in kinds.items() for file in _read(source, kind, tree, import_path, workspace)]
    if layout:
        descriptors = compiled(layout.digests, import_path, workspace)
        found += [FoundFile(file, import_path.label(n), n not in layout.digests) for n, file in descriptors.items()]
    files = by_name(found)
    own = [name for name, file in files.items() if not file.is_import]
    if not own:
        raise NoSchemaError(f"no schema found in {', '.join(map(tree.label, kinds))}")
    guarded = select(own, settings, tree.is_commit)
    return DescriptorSchema([file.descriptor for file in files.values()], guarded, import_path, workspace)


def _read(source: str, kind: Kind, tree: Tree, import_path: ImportPath, workspace: Workspace) -> list["FoundFile"]:
    from apigold.sources import archive, descriptor_schema, descriptor_set, python_code, python_module

    workspace.progress("reading", 0, 0)
    if source.startswith("py:"):
        return python_module.files_in(python_module.import_modules(source[3:], workspace.project), source)
    if kind == "python file":
        return python_code.read_generated_python(tree.read(source), tree.label(source))
    if kind == "python folder":
        folder = tree.folder(source)
        # Generated code is often ignored by git, and then is no less the source that was asked for.
        listed = folder.listing(python_code.SUFFIX, "ignored") or folder.listing(python_code.SUFFIX, "clutter")
        return [f for n in sorted(listed) for f in python_code.read_generated_python(folder.read(n), folder.label(n))]
    if source.endswith(archive.SUFFIXES):
        return archive.read_archive(source, tree)
    if source == "-":
        data, label = sys.stdin.buffer.read(limits.DESCRIPTOR_SET_BYTES + 1), "standard input"
        limits.check_size(label, len(data), limits.DESCRIPTOR_SET_BYTES)
    else:
        data, label = tree.read(source, limits.DESCRIPTOR_SET_BYTES), tree.label(source)
    return descriptor_set.read_descriptor_set(
        data, label, lambda files: descriptor_schema.with_imports(files, import_path, workspace)
    )
