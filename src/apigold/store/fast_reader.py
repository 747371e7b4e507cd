"""Reads goldens quickly by relying on the way apigold spells them, with one key on each line.

Nothing here validates a golden. `golden_format.read_golden` does that, and accepts any spelling. A test checks
that the two agree.
"""

import re
import sys
from functools import lru_cache

from apigold.base.errors import ApigoldError
from apigold.base.text_tree import Node, children, quote, scalars, unescape
from apigold.files import text
from apigold.store import spellings
from apigold.store.textproto import parse

_START_OF_ENTRY = re.compile("\n(?=[^ }])")


def strings_of(keys: str, golden: bytes) -> list[str]:
    """Return the string values of some keys, given as `a|b`, at any depth of a golden.

    A regular expression finds them if the golden is spelled as apigold writes it. Any other golden is parsed.
    """
    content = text.decode(golden)
    # Each pattern starts with fixed text, since `re` searches for that many times faster.
    plain = re.findall(rf'\n *+(?:{keys}): "([\w.]*+)"(?=\n(?! *+["\'#]))', content)
    if len(plain) == sum(len(re.findall(rf"{key}\s*+[:#]", content)) for key in keys.split("|") if key in content):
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

    Such a golden is valid, has one key on each line and is indented by depth, so nothing needs to be checked. Equal
    parts of different goldens may be the same object, so the result must not be modified.
    """
    return _node(data.decode("utf-8", "surrogateescape").split("\n", 1)[1].rstrip(), False)


def _node(block: str, is_custom: bool) -> Node:
    """Parse a block such as `field { ... }`. `is_custom` holds inside a custom option."""
    node: Node = {}
    # Without their indentation, a nested message's entries are the same as in its own golden, so the cache has them.
    for entry in _START_OF_ENTRY.split(block[: block.rindex("\n")].replace("\n  ", "\n"))[1:]:
        key, values = _entry(entry, is_custom)
        if key not in node:
            node[key] = values
        elif len(node[key]) == 1:  # A list of one value belongs to the cache, so it must not grow.
            node[key] = node[key] + values
        else:
            node[key] += values
    return node


@lru_cache(maxsize=1 << 14)
def _entry(entry: str, is_custom: bool) -> tuple[str, list[Node | str]]:
    """Parse a key and its value. The cache saves time and memory, since two versions have most fields in common."""
    key, _, value = entry.partition(" ")
    key = sys.intern(key.removesuffix(":"))
    if value[0] == "{":
        return key, [_node(value, is_custom or key[0] == "[")]
    if value[0] == '"':
        return key, [quote(unescape(value[1:-1])) if "\\" in value else value]
    return key, [spellings.canonical(value, key, is_custom)]
