"""Case conversions and other changes to names that several generators share."""

import posixpath
import re
from functools import lru_cache

from apigold.schema.model import File


@lru_cache(maxsize=1 << 14)
def pascal_case(name: str) -> str:
    """Convert to PascalCase as protoc does: existing capitals stay, and a letter after a digit becomes one."""
    return "".join([upper_first(word) for word in re.findall(r"[A-Za-z]+|[0-9]+", name)])


@lru_cache(maxsize=1 << 14)
def camel_case(name: str) -> str:
    """Convert to camelCase as protoc does. A name with a leading underscore starts with a capital."""
    return pascal_case(name) if name.startswith("_") else lower_first(pascal_case(name))


def upper_first(word: str) -> str:
    return word[:1].upper() + word[1:]


def lower_first(word: str) -> str:
    return word[:1].lower() + word[1:]


def without_enum_prefix(value: str, enum: str) -> str:
    """Remove the enum's name from the start of a value: `ORDER_STATUS_PAID` of `OrderStatus` gives `PAID`.

    Case and underscores are ignored. A value that consists of the prefix alone is returned unchanged.
    """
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
