"""Ways of spelling that several generators share."""

import posixpath
import re
from functools import lru_cache

from apigold.schema.model import File


@lru_cache(maxsize=1 << 14)
def pascal_case(name: str) -> str:
    """As protoc does it: a letter after a digit starts a word too, and capitals stay."""
    return "".join([upper_first(word) for word in re.findall(r"[A-Za-z]+|[0-9]+", name)])


def camel_case(name: str) -> str:
    """After a leading underscore, the capital stays."""
    return pascal_case(name) if name.startswith("_") else lower_first(pascal_case(name))


def upper_first(word: str) -> str:
    return word[:1].upper() + word[1:]


def lower_first(word: str) -> str:
    return word[:1].lower() + word[1:]


def without_enum_prefix(value: str, enum: str) -> str:
    """`ORDER_STATUS_PAID` of `OrderStatus` is `PAID`. Case and underscores are ignored, and something must be left."""
    prefix, rest = enum.replace("_", "").lower(), value
    for letter in prefix:
        rest = rest.lstrip("_")
        if rest[:1].lower() != letter:
            return value
        rest = rest[1:]
    return rest.lstrip("_") or value


def without_suffix(file: File) -> str:
    return file.name.removesuffix(".proto")


def stem(file: File) -> str:
    return posixpath.basename(without_suffix(file))
