"""nanopb's `.options` files, which stand beside a .proto file and limit its fields."""

import re

from apigold.files import text

SUFFIX = ".options"


def options_name(import_name: str) -> str:
    return import_name.removesuffix(".proto") + SUFFIX


def proto_name(options_name: str) -> str:
    return options_name.removesuffix(SUFFIX) + ".proto"


def option_lines(data: bytes) -> list[str]:
    """Each is a pattern for full names and then options in text format, without comments and extra space."""
    content = re.sub(r"(?s)/\*.*?\*/", "", text.decode(data))
    lines = (re.sub(r"(?://|#).*", "", line).split() for line in content.split("\n"))
    return [" ".join(words) for words in lines if words]
