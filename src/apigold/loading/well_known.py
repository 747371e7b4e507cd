"""Looks up the well-known types, such as Timestamp, in the protobuf runtime, because they have no goldens."""

from functools import cache

from apigold.base.text_tree import Node
from apigold.compiler.option_text import shape_options
from apigold.compiler.positions import types_in
from apigold.descriptor_dump import import_golden
from apigold.layout.option_pool import well_known_descriptors
from apigold.store.golden_format import read_golden
from apigold.store.names import import_path


@cache
def well_known_type(full_name: str) -> Node | None:
    """Return the parsed golden that a well-known type would have as an ordinary import, or None for other types."""
    text = _goldens().get(full_name) if full_name.startswith("google.protobuf.") else None
    return read_golden(import_path(full_name), text.encode(), full_name) if text else None


@cache
def _goldens() -> dict[str, str]:
    files = well_known_descriptors().values()
    return {name: import_golden(name, node, file, shape_options) for file in files for name, node in types_in(file)}
