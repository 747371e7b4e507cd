"""Reads other tools' YAML and JSON files, with errors that name the file and line."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from apigold.base.errors import ApigoldError
from apigold.files import text
from apigold.files.tree import Tree


def read_yaml(tree: Tree, path: str) -> Any:
    import yaml

    content = tree.read_text(path)
    try:
        return yaml.safe_load(content)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error)
        raise text.unreadable(tree.label(path), content, mark.line + 1 if mark else None, cause) from error


def read_json(tree: Tree, path: str) -> Any:
    content = tree.read_text(path)
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise text.unreadable(tree.label(path), content, error.lineno, error.msg) from error


@contextlib.contextmanager
def laid_out_as(kind: str, label: str) -> Iterator[None]:
    """Turn the exceptions from indexing a document of an unexpected shape into an error that names the file."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise ApigoldError(f"{label}: not laid out as {kind}") from error
