"""Recognises each kind of source, such as a folder of .proto files, a descriptor set or a jar, and reads it."""

import importlib
import os

from apigold.base.errors import NoSchemaError
from apigold.files.disk import nearest_name
from apigold.files.tree import Tree
from apigold.loading.readers.source import Source

# The kinds of source are tried in this order. Their modules are imported one by one, since most are slow to import.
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
    """Return whether the path is a "file" or a "folder", or raise an error that says why it cannot be found."""
    if found := tree.kind(path):
        return found
    if tree.is_git and not tree.is_commit and os.path.exists(path):
        raise NoSchemaError(f"{tree.label(path)}: on disk, but not in git's index; add it, or check without --staged")
    raise NoSchemaError(f"{tree.label(path)}: no such file or folder{'' if tree.is_git else nearest_name(path)}")
