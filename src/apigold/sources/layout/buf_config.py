"""The roots and excludes that a buf.yaml or buf.work.yaml names. Its dependencies are never fetched."""

import os
from typing import Any, NamedTuple

from apigold.base.errors import ApigoldError
from apigold.files import text
from apigold.files.tree import Tree

FILE_NAMES = ("buf.work.yaml", "buf.yaml")


class Module(NamedTuple):
    """An import root, and the folders below it to keep to and to leave out."""

    root: str
    includes: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    has_dependencies: bool = False

    def named_from(self, outer: str) -> "Module":
        """The same files, with import names that start at an enclosing folder."""
        return self._replace(root=outer, includes=self.includes or (self.root,))


def modules_in(folder: str, tree: Tree) -> list[Module]:
    """The folder itself, where it has no buf configuration."""
    for name in FILE_NAMES:
        if tree.folder(folder).digest(name):
            import yaml

            path = os.path.join(folder, name)
            content, label = text.decode(tree.read(path)), tree.label(path)
            try:
                return _modules(yaml.safe_load(content) or {}, folder, tree)
            except yaml.YAMLError as error:
                mark = getattr(error, "problem_mark", None)
                cause = getattr(error, "problem", None) or str(error)
                raise text.unreadable(label, content, mark.line + 1 if mark else None, cause) from error
            except (AttributeError, TypeError, RecursionError) as error:
                raise ApigoldError(f"{label}: not laid out as a buf configuration") from error
    return [Module(folder)]


def _modules(config: dict[str, Any], folder: str, tree: Tree) -> list[Module]:
    def paths(relative: list[str] | None) -> tuple[str, ...]:
        if isinstance(relative, str):
            raise TypeError
        return tuple(os.path.normpath(os.path.join(folder, path)) for path in relative or ())

    if "directories" in config:
        return [module for path in paths(config["directories"]) if path != folder for module in modules_in(path, tree)]
    build = config.get("build") or {}
    listed = config.get("modules") or [{**build, "path": root} for root in build.get("roots") or ["."]]
    return [
        Module(
            paths([module.get("path", ".")])[0],
            paths(module.get("includes")),
            paths(module.get("excludes")),
            bool(config.get("deps")),
        )
        for module in listed
    ]
