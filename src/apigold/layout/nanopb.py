"""Reads nanopb's `.options` files, which lie beside a .proto file and limit the sizes of its fields."""

import re

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.files import text

SUFFIX = ".options"


def options_name(import_name: str) -> str:
    return import_name.removesuffix(".proto") + SUFFIX


def proto_name(options_name: str) -> str:
    return options_name.removesuffix(SUFFIX) + ".proto"


def option_lines(data: bytes, label: str) -> list[str]:
    """Return the file's lines, each a pattern and its options. As in nanopb, no comment spans lines."""
    content = re.sub(r"/\*.*?\*/|(/\*.*)", r"\1", text.decode(data))
    lines = [re.sub(r"(?://|#).*", "", line).split() for line in content.split("\n")]
    for number, words in enumerate(lines, 1):
        if words and len(words[0]) > (limit := limits.NANOPB_PATTERN_CHARACTERS):
            raise ApigoldError(f"{label}:{number}: the pattern is longer than the limit of {limit:,} characters")
    return [" ".join(words) for words in lines if words]
