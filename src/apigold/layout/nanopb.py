"""Reads nanopb's `.options` files, which lie beside a .proto file and limit the sizes of its fields."""

import re

from apigold.files import text

SUFFIX = ".options"


def options_name(import_name: str) -> str:
    return import_name.removesuffix(".proto") + SUFFIX


def proto_name(options_name: str) -> str:
    return options_name.removesuffix(SUFFIX) + ".proto"


def option_lines(data: bytes) -> list[str]:
    """Return the file's lines, each a pattern and its options. As in nanopb, no comment spans lines."""
    content = re.sub(r"/\*.*?\*/|(/\*.*)", r"\1", text.decode(data))
    lines = (re.sub(r"(?://|#).*", "", line).split() for line in content.split("\n"))
    return [" ".join(words) for words in lines if words]
