"""The roots and excludes that a buf.yaml or buf.work.yaml names."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from apigold.files.documents import laid_out_as, read_yaml
from apigold.files.tree import Tree, is_within

FILE_NAMES = ("buf.work.yaml", "buf.yaml")


class Module(NamedTuple):
    """An import root, and the folders below it to keep to and to leave out."""

    root: str
    includes: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    named_in: str = ""  # The buf configuration, if there is one.
    breaking: Mapping[str, Any] = {}  # Its `breaking:` section.
    version: str = "v1"  # The version of its buf.yaml. A workspace's folder that has none counts as v1.

    def holds(self, path: str) -> bool:
        is_included = any(is_within(path, folder) for folder in self.includes or (self.root,))
        return is_included and not any(is_within(path, folder) for folder in self.excludes)

    def named_from(self, outer: str) -> "Module":
        """The same files, with import names that start at an enclosing folder."""
        return self._replace(root=outer, includes=self.includes or (self.root,))


def modules_in(folder: str, tree: Tree) -> list[Module]:
    """The folder itself, where it has no buf configuration."""
    path = file_in(folder, tree)
    if path is None:
        return [Module(folder)]
    with laid_out_as("a buf configuration", tree.label(path)):
        return _modules(read_yaml(tree, path) or {}, path, tree)


def file_in(folder: str, tree: Tree) -> str | None:
    """Return the path of the folder's buf configuration, if it has one."""
    return next((os.path.join(folder, name) for name in FILE_NAMES if tree.folder(folder).digest(name)), None)


def sibling_roots(root: str, top: str, tree: Tree) -> list[str]:
    """Return the other modules of the buf workspace that lists this module. No folder above `top` is looked at."""
    folder = root
    while folder != top and folder != (folder := os.path.dirname(folder)):
        listed = [module.root for module in modules_in(folder, tree) if module.named_in]
        if root in listed:
            return [other for other in listed if other != root]
    return []


def _modules(config: dict[str, Any], file: str, tree: Tree) -> list[Module]:
    folder = os.path.dirname(file)

    def paths(relative: list[str] | None) -> tuple[str, ...]:
        if isinstance(relative, str):
            raise TypeError
        return tuple(os.path.normpath(os.path.join(folder, path)) for path in relative or ())

    if "directories" in config:
        inner = [module for path in paths(config["directories"]) if path != folder for module in modules_in(path, tree)]
        return [module._replace(named_in=module.named_in or file) for module in inner]
    build = config.get("build") or {}
    listed = config.get("modules") or [{**build, "path": root} for root in build.get("roots") or ["."]]
    return [
        Module(
            paths([module.get("path", ".")])[0],
            paths(module.get("includes")),
            paths(module.get("excludes")),
            file,
            _breaking_section(module, config),
            str(config.get("version") or "v1beta1"),
        )
        for module in listed
    ]


def _breaking_section(module: Mapping[str, Any], config: Mapping[str, Any]) -> Mapping[str, Any]:
    """A module's own section replaces the workspace's as a whole, unless it sets nothing."""
    own = module.get("breaking") or {}
    return own if any(own.values()) else config.get("breaking") or {}
