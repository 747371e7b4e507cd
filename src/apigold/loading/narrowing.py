"""Finds the files that a flag or source argument leaves out of one run, so that their goldens are left alone."""

import os
from collections.abc import Sequence

from apigold.files.tree import Tree, relative
from apigold.layout.buf_config import modules_in
from apigold.project import globs
from apigold.project.settings import Settings
from apigold.store.snapshot import Part, Snapshot


def narrowed_to_run(schema: Snapshot, settings: Settings, tree: Tree) -> Snapshot:
    """Return the schema, marked as a part if the run covers less than the config guards."""
    wanted = settings.schema
    include = wanted.include if "include" in wanted.given_as_flags else ()
    exclude = wanted.exclude if "exclude" in wanted.given_as_flags else ()
    roots = schema.source_roots
    unnamed = _unnamed_roots(roots, settings, tree)
    if schema.is_stored or not (include or exclude or unnamed):
        return schema

    def is_excluded_by_path(name: str) -> bool:
        paths = [os.path.join(root, name) for root in roots]
        existing = [path for path in paths if tree.kind(path)] or paths
        return bool(existing) and all(globs.matches(relative(path, settings.project), exclude) for path in existing)

    def is_skipped(name: str) -> bool:
        if include and not globs.matches(name, include):
            return True
        if exclude and (globs.matches(name, exclude) or is_excluded_by_path(name)):
            return True
        return any(tree.folder(root).digest(name) for root in unnamed)

    return schema.as_part(Part(schema.part.subfolders if schema.part else ("",), is_skipped))


def _unnamed_roots(roots: Sequence[str], settings: Settings, tree: Tree) -> list[str]:
    """Return the project's other import roots, where the source arguments name only some of them."""
    if not settings.given_sources:
        return []
    folders = [source for source in settings.schema.sources or [settings.project] if tree.kind(source) == "folder"]
    configured = [module.root for folder in folders for module in modules_in(folder, tree)]
    return [root for root in configured if root not in roots] if set(roots) & set(configured) else []
