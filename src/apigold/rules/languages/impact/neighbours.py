"""What other files declare, and whether it lands in the same generated package."""

import posixpath

from apigold.base.text_tree import Node, children, scalar, scalars
from apigold.languages import csharp, go, java
from apigold.schema.model import File

# Files of other packages and folders can share a Go or Java package too. Of those, only so many are looked at.
_MOST_NAMESAKES = 8


def generated_packages(file: File) -> set[tuple[str, str]]:
    in_go = go.import_path(file) or file.package
    return {("go", in_go), ("java", java.package_of(file)), ("csharp", csharp.namespace_of(file))}


def names_in(file: File) -> list[str]:
    """The simple names of its top-level declarations."""
    others = [
        scalar(node, "name") for key in ("enum_type", "service", "extension") for node in children(file.node, key)
    ]
    return scalars(file.node, "message") + others


def declaring(file: File, names: set[str]) -> set[str]:
    """The top-level declarations that have these names, or have them as values."""
    enums = [enum for enum in children(file.node, "enum_type") if not names.isdisjoint(_values_of(enum))]
    return names.intersection(names_in(file)) | {scalar(enum, "name") for enum in enums}


def nearest(files: list[str], to: str) -> list[str]:
    if len(files) <= _MOST_NAMESAKES:
        return files
    return sorted(files, key=lambda name: (-len(posixpath.commonprefix([name, to])), name))[:_MOST_NAMESAKES]


def _values_of(enum: Node) -> list[str]:
    return [scalar(value, "name") for value in children(enum, "value")]
