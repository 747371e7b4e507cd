"""Parsing protobuf's text format into a tree.

protobuf's own parser needs each option's definition, which a golden outlives.
"""

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from apigold.base import limits
from apigold.base.errors import did_you_mean
from apigold.base.text_tree import Node, quote, unescape
from apigold.files import text as plain_text
from apigold.store import spellings


class Shape(NamedTuple):
    """What a node may hold: for each key a Shape, a pattern for a scalar, or None for any tree."""

    members: Mapping[str, "Shape | re.Pattern[str] | None"]
    required: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()


STRING = re.compile(r'".*"', re.DOTALL)
INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,9})")

_TOKEN = re.compile(r"""[\w.+-]+|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|#.*|["'].*|\S""")
_WORD = re.compile(r"[\w.+-]+", re.ASCII)
_CLOSERS = {"{": "}", "<": ">"}


def parse(text: str, label: str, shape: Shape | None) -> Node:
    """`label` names the file in an error."""
    parser = _Parser(text)
    try:
        return parser.node(shape, "", 0)
    except _Refusal as refusal:
        tokens = (found for found in _TOKEN.finditer(text) if found[0][0] != "#")
        at = next(islice(tokens, max(parser.position - 1, 0), None), None)
        line = text.count("\n", 0, at.start() if at else len(text.rstrip())) + 1
        raise plain_text.unreadable(label, text, line, str(refusal)) from None


class _Refusal(Exception):
    pass


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens: list[str] = [token for token in _TOKEN.findall(text) if token[0] != "#"]
        self.end = len(self.tokens)
        self.tokens += ["", ""]
        self.position = 0
        self._custom_depth = 0  # How many custom options the position is inside of.

    def node(self, shape: Shape | None, closer: str, depth: int) -> Node:
        if depth > limits.NESTING:
            raise _Refusal(f"nested deeper than the limit of {limits.NESTING}")
        node: Node = {}
        while (key := self._take(closer)) != closer:
            if key in (",", ";") and node:
                continue
            if key == "[":
                key = self._bracketed_name()
            member = self._member(shape, key, node)
            values = node.setdefault(key, [])
            token = self._take()
            if token == ":":
                token = self._take()
            if token != "[":
                values.append(self._value(token, key, member, depth))
                continue
            while (token := self._take()) != "]":
                if token != ",":
                    values.append(self._value(token, key, member, depth))
            if not values:
                del node[key]
        for key in shape.required if shape else ():
            if key not in node:
                raise _Refusal(f"`{key}` is missing" + ("" if closer else "; the file looks truncated"))
        return node

    def _bracketed_name(self) -> str:
        """An extension's name, or the type of an Any. Space may stand between its parts."""
        parts = []
        while (token := self._take()) != "]":
            parts.append(token)
        return f"[{''.join(parts)}]"

    def _take(self, allowed_at_end: str | None = None) -> str:
        token = self.tokens[self.position]
        self.position += 1
        if self.position > self.end and allowed_at_end != "":
            raise _Refusal("the file ends in the middle; it looks truncated")
        return token

    def _member(self, shape: Shape | None, key: str, node: Node) -> Shape | re.Pattern[str] | None:
        if shape is None:
            if not _WORD.fullmatch(key[1:-1].replace("/", ".") if key[0] + key[-1] == "[]" else key):
                raise _Refusal(f"expected a name, found {key[:40]!r}")
            return None
        if key not in shape.members:
            if self.position == self.end:
                raise _Refusal("the file ends in the middle; it looks truncated")
            raise _Refusal(f"unexpected {key[:40]!r}{did_you_mean(key[:40], shape.members)}")
        if key in node and key not in shape.repeated:
            raise _Refusal(f"`{key}` is given twice")
        return shape.members[key]

    def _value(self, token: str, key: str, member: Shape | re.Pattern[str] | None, depth: int) -> Node | str:
        if token in _CLOSERS:
            if isinstance(member, re.Pattern):
                raise _Refusal(f"`{key}` takes a plain value")
            outer_depth = self._custom_depth
            if key.startswith("["):
                self._custom_depth += 1
            inner = self.node(member, _CLOSERS[token], depth + 1)
            self._custom_depth = outer_depth
            return inner
        if token[0] in "\"'":
            token = self._string(token)
        elif member is None or not (isinstance(member, re.Pattern) and member.fullmatch(token)):
            if token == "-":  # Space may follow a sign.
                token += self._take()
            if member is None and not _WORD.fullmatch(token):
                raise _Refusal(f"expected a value for `{key}`, found {token[:40]!r}")
            token = spellings.canonical(token, key, is_custom=self._custom_depth > 0)
        if member is not None and not (isinstance(member, re.Pattern) and member.fullmatch(token)):
            if self.position == self.end and depth:
                raise _Refusal("the file ends in the middle; it looks truncated")
            raise _Refusal(f"{token[:40]} is not a valid `{key}`")
        return token

    def _string(self, token: str) -> str:
        parts = [token]
        while self.tokens[self.position][:1] in ('"', "'"):
            parts.append(self._take())
        if any(len(part) < 2 or part[-1] != part[0] for part in parts):
            hint = "; the file looks truncated" if self.position == self.end else ""
            raise _Refusal(f"a string is not closed{hint}")
        return quote("".join([unescape(part[1:-1]) for part in parts]))
