"""Reads goldens quickly by relying on the way apigold spells them, with one key on each line.

Nothing here validates a golden. `golden_format.read_golden` does that, and accepts any spelling.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from apigold.base.errors import ApigoldError
from apigold.base.text_tree import Node, children, quote, scalars, unescape
from apigold.files import text
from apigold.store import spellings
from apigold.store.textproto import parse

_FILE_HEADER = re.compile(
    r'path: ".*"\nproto_file \{\n  syntax: "\w+"\n(?:  package: "(?P<package>.*)"\n)?(?P<imports>(?:  import.*\n)*)'
    r"(?:  options \{(?P<options>(?:\n    .*)*)\n  \}\n)?(?P<messages>(?:  message: .*\n)*)(?=  [es]|\})"
)
_OPTION_NAME = re.compile(r"\n    (\w+):", re.ASCII)
# Finds the names of a file's top-level enums and their values, its services and its extensions.
_SYMBOL = re.compile(r'\n  (?:(?:enum_type|service|extension) \{\n    |  value \{\n      )name: "(\w+)"', re.ASCII)


class FileSummary(NamedTuple):
    """The package, imports, names of the built-in options and top-level names that a file's golden lists."""

    package: str
    imports: list[str]
    options: tuple[str, ...]
    messages: list[str]
    other_symbols: list[str]


def summarize_file(golden: bytes) -> FileSummary | None:
    """Summarize a file's golden without parsing all of it. Return None if it is not spelled as apigold writes it."""
    content = text.decode(golden)
    header = _FILE_HEADER.match(content)
    if header is None:
        return None
    return FileSummary(
        package=header["package"] or "",
        imports=[unescape(line.partition('"')[2][:-1]) for line in header["imports"].split("\n")[:-1]],
        options=tuple(_OPTION_NAME.findall(header["options"] or "")),
        messages=header["messages"].split('"')[1::2],
        other_symbols=_SYMBOL.findall(content, header.end() - 1),
    )


def strings_of(keys: str, golden: bytes) -> list[str]:
    """Return the string values of some keys, given as `a|b`, at any depth of a golden.

    A regular expression finds them if the golden is spelled as apigold writes it. Any other golden is parsed.
    """
    content = text.decode(golden)
    plain = re.findall(rf'(?m)^ *(?:{keys}): "([\w.]*)"\n(?! *["\'#])', content)
    if len(plain) == len(re.findall(rf"\b(?:{keys})\b\s*+[:#]", content)):
        return plain
    try:
        pending = [parse(content, "", None)]
    except ApigoldError:  # The damage is reported later, if this golden is needed for a comparison.
        return plain
    found = []
    while pending:
        node = pending.pop()
        found += [value for key in keys.split("|") for value in scalars(node, key)]
        pending += [inner for key in node if not key.startswith("[") for inner in children(node, key)]
    return found


def read_dumped(data: bytes) -> Node:
    """Parse a golden that apigold has just dumped, several times faster than `read_golden` does.

    Such a golden is valid and has one key on each line, so nothing needs to be checked.
    """
    node: Node = {}
    outer: list[Node] = []
    custom_from = 0  # Inside a custom option, this is the depth at which the option began. Elsewhere it is 0.
    for line in data.decode("utf-8", "surrogateescape").split("\n")[2:-2]:
        key, value = _key_and_value(line, custom_from > 0)
        if value == "{":
            outer.append(node)
            node = {}
            outer[-1].setdefault(key, []).append(node)
            if key[0] == "[" and not custom_from:
                custom_from = len(outer)
        elif value:
            node.setdefault(key, []).append(value)
        else:
            if len(outer) == custom_from:
                custom_from = 0
            node = outer.pop()
    return node


@lru_cache(maxsize=1 << 14)
def _key_and_value(line: str, is_custom: bool) -> tuple[str, str]:
    key, _, value = line.lstrip().partition(" ")
    key = key.removesuffix(":")
    if value in ("", "{"):
        return key, value
    return key, quote(unescape(value[1:-1])) if value[0] == '"' else spellings.canonical(value, key, is_custom)
