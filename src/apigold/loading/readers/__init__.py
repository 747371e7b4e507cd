"""One module for each kind of source. Nothing outside this package asks which kind it holds."""

import importlib
import os

from apigold.base.errors import NoSchemaError
from apigold.files.disk import nearest_name
from apigold.files.tree import Tree
from apigold.loading.readers.source import Source

# The first kind that matches wins. A module is imported only when its turn comes, since most need protobuf.
_KINDS = (
    "proto.ProtoFolder",
    "proto.ProtoFile",
    "python_module.PythonModule",
    "python_code.PythonFolder",
    "python_code.PythonFile",
    "goldens.GoldensFolder",
    "archive.Archive",
    "descriptor_set.DescriptorSet",
    "goldens.GoldenFile",
)


def open_source(path: str, tree: Tree) -> Source:
    is_folder = os.path.isabs(path) and _existing(path, tree) == "folder"
    for name in _KINDS:
        module, _, class_name = name.partition(".")
        kind: type[Source] = getattr(importlib.import_module(f"{__name__}.{module}"), class_name)
        if kind.matches(path, is_folder, tree):
            return kind(path, tree)
    raise NoSchemaError(f"no schema found in {tree.label(path)}: no .proto, _pb2.py or golden files")


def _existing(path: str, tree: Tree) -> str:
    if found := tree.kind(path):
        return found
    if tree.is_git and not tree.is_commit and os.path.exists(path):
        raise NoSchemaError(f"{tree.label(path)}: on disk, but not in git's index; add it, or check without --staged")
    raise NoSchemaError(f"{tree.label(path)}: no such file or folder{'' if tree.is_git else nearest_name(path)}")
