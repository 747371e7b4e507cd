"""Finds the files that a flag or source argument leaves out of one run, so that their goldens are left alone."""

import os
from collections.abc import Sequence

from apigold.files.tree import Tree, relative
from apigold.layout.buf_config import modules_in
from apigold.project import globs
from apigold.project.settings import SchemaSettings
from apigold.store.snapshot import Part, Snapshot


def narrowed_to_run(
    schema: Snapshot, given: Sequence[str], wanted: SchemaSettings, project: str, tree: Tree
) -> Snapshot:
    """Return the schema, marked as a part if the run covers less than the config guards."""
    include = wanted.include if "include" in wanted.given_as_flags else ()
    exclude = wanted.exclude if "exclude" in wanted.given_as_flags else ()
    roots = schema.source_roots
    unnamed = _unnamed_roots(roots, wanted.sources or [project], tree) if given else []
    if schema.is_stored or not (include or exclude or unnamed):
        return schema

    def is_excluded_by_path(name: str) -> bool:
        paths = [os.path.join(root, name) for root in roots]
        existing = [path for path in paths if tree.kind(path)] or paths
        return bool(existing) and all(globs.matches(relative(path, project), exclude) for path in existing)

    def is_skipped(name: str) -> bool:
        if include and not globs.matches(name, include):
            return True
        if exclude and (globs.matches(name, exclude) or is_excluded_by_path(name)):
            return True
        return any(tree.folder(root).digest(name) for root in unnamed)

    return schema.as_part(Part(schema.part.subfolders if schema.part else ("",), is_skipped))


def _unnamed_roots(roots: Sequence[str], sources: Sequence[str], tree: Tree) -> list[str]:
    """Return the project's other import roots, where the source arguments name only some of them."""
    folders = [source for source in sources if tree.kind(source) == "folder"]
    configured = [module.root for folder in folders for module in modules_in(folder, tree)]
    return [root for root in configured if root not in roots] if set(roots) & set(configured) else []
