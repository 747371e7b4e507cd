"""Helps to find declarations in other files whose generated names could clash with those of an edited file."""

from apigold.base.text_tree import Node, children, scalar, scalars
from apigold.languages.models import MODELS
from apigold.schema.model import File


def generated_packages(file: File) -> set[tuple[str, str]]:
    """Return the packages that the file's code is generated into, each with its language."""
    return {(model.language, model.package_of(file)) for model in MODELS if model.package_of}


def names_in(file: File) -> list[str]:
    """Return the simple names of the file's top-level declarations."""
    others = [
        scalar(node, "name") for key in ("enum_type", "service", "extension") for node in children(file.node, key)
    ]
    return scalars(file.node, "message") + others


def declaring(file: File, names: set[str]) -> set[str]:
    """Return those of the names that the file declares at its top level, and the enums that have one as a value."""
    enums = [enum for enum in children(file.node, "enum_type") if not names.isdisjoint(_values_of(enum))]
    return names.intersection(names_in(file)) | {scalar(enum, "name") for enum in enums}


def _values_of(enum: Node) -> list[str]:
    return [scalar(value, "name") for value in children(enum, "value")]
