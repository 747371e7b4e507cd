"""Which files only this run leaves out, by a flag or a source argument. Their goldens are not judged or deleted."""

import os
from collections.abc import Callable

from apigold.files.tree import Tree, relative
from apigold.layout.buf_config import modules_in
from apigold.loading.proto_schema import ProtoSchema
from apigold.project import globs
from apigold.project.settings import Settings
from apigold.store.snapshot import Snapshot


def skipped_by_run(schema: Snapshot, settings: Settings, tree: Tree) -> Callable[[str], bool] | None:
    """Return a test of import names, or None if the run covers all that the config guards."""
    wanted = settings.schema
    include = wanted.include if "include" in wanted.given_as_flags else ()
    exclude = wanted.exclude if "exclude" in wanted.given_as_flags else ()
    roots = [root.path for root in schema.layout.source_roots] if isinstance(schema, ProtoSchema) else []
    unnamed = _unnamed_roots(roots, settings, tree)
    if not (include or exclude or unnamed):
        return None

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

    return is_skipped


def _unnamed_roots(roots: list[str], settings: Settings, tree: Tree) -> list[str]:
    """Return the project's other import roots, where the source arguments name only some of them."""
    if not settings.given_sources:
        return []
    folders = [source for source in settings.schema.sources or [settings.project] if tree.kind(source) == "folder"]
    configured = [module.root for folder in folders for module in modules_in(folder, tree)]
    return [root for root in configured if root not in roots] if set(roots) & set(configured) else []
