"""Protobuf text format as a plain tree.

protobuf's own parser needs every option's definition, which a golden outlives. Here a node maps each key to the list
of its values, and a scalar stays text, in one spelling, so that trees compare with `==`.
"""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

from apigold import limits
from apigold.errors import did_you_mean
from apigold.files import text as plain_text

Node = dict[str, list[Any]]


class Shape(NamedTuple):
    """What a node may hold: for each key a Shape, a pattern for a scalar, or None for any tree."""

    members: Mapping[str, "Shape | re.Pattern[str] | None"]
    required: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()


STRING = re.compile(r'".*"', re.DOTALL)
INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,9})")

_TOKEN = re.compile(r"""[\w.+-]+|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|#.*|["'].*|\S""")
_WORD = re.compile(r"[\w.+-]+", re.ASCII)
_NEEDS_ESCAPE = re.compile("[\0-\x1f\x7f\"'\\\\\udc80-\udcff]")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))", re.DOTALL)
_SHORT_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", '"': r"\"", "'": r"\'", "\\": r"\\"}
_LETTER_ESCAPES = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_CLOSERS = {"{": "}", "<": ">"}


def quote(value: str | bytes) -> str:
    """As protobuf prints a string."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "surrogateescape")
    return f'"{_NEEDS_ESCAPE.sub(_escaped, value)}"'


def _escaped(found: re.Match[str]) -> str:
    return _SHORT_ESCAPES.get(found[0]) or f"\\{ord(found[0]) & 0xFF:03o}"


def unescape(body: str) -> str:
    if "\\" not in body:
        return body
    return _ESCAPE.sub(_unescaped, plain_text.encode(body)).decode("utf-8", "surrogateescape")


def _unescaped(found: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short_point, long_point, letter = found.groups()
    if octal or hexadecimal:
        return bytes([int(octal or hexadecimal, 8 if octal else 16) & 0xFF])
    if letter:
        return _LETTER_ESCAPES.get(letter, letter)
    return chr(min(int(short_point or long_point, 16), 0x10FFFF)).encode("utf-8", "replace")


def scalars(node: Node, key: str) -> list[str]:
    """The values of a key, with strings unquoted."""
    return [unescape(v[1:-1]) if v[0] == '"' else v for v in node.get(key, ()) if isinstance(v, str)]


def scalar(node: Node, key: str, default: str = "") -> str:
    return (scalars(node, key) or [default])[-1] if key in node else default


def children(node: Node, key: str) -> list[Node]:
    return [value for value in node.get(key, ()) if isinstance(value, dict)]


def child(node: Node, *keys: str) -> Node:
    """Empty where there is none."""
    for key in keys:
        node = (children(node, key) or [{}])[-1] if key in node else {}
    return node


def without(node: Node, *keys: str) -> Node:
    return {key: values for key, values in node.items() if key not in keys}


def one_line(value: Node | str) -> str:
    if isinstance(value, str):
        return value
    parts = [f"{key}{': ' if isinstance(v, str) else ' '}{one_line(v)}" for key, vs in value.items() for v in vs]
    return "{ " + " ".join([*parts, "}"])


def parse(text: str, label: str, shape: Shape | None) -> Node:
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

    def node(self, shape: Shape | None, closer: str, depth: int) -> Node:
        if depth > limits.NESTING:
            raise _Refusal(f"nested deeper than the limit of {limits.NESTING}")
        node: Node = {}
        while (key := self._take(closer)) != closer:
            if key in (",", ";") and node:
                continue
            if key == "[":
                key = f"[{self._take()}{self._take()}"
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

    def _take(self, allowed_at_end: str | None = None) -> str:
        token = self.tokens[self.position]
        self.position += 1
        if self.position > self.end and allowed_at_end != "":
            raise _Refusal("the file ends in the middle; it looks truncated")
        return token

    def _member(self, shape: Shape | None, key: str, node: Node) -> Shape | re.Pattern[str] | None:
        if shape is None:
            if not _WORD.fullmatch(key[1:-1] if key[0] + key[-1] == "[]" else key):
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
            return self.node(member, _CLOSERS[token], depth + 1)
        if token[0] in "\"'":
            token = self._string(token)
        elif member is None and not _WORD.fullmatch(token):
            raise _Refusal(f"expected a value for `{key}`, found {token[:40]!r}")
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
            raise _Refusal("a string is not closed" + ("; the file looks truncated" * (self.position == self.end)))
        return quote("".join([unescape(part[1:-1]) for part in parts]))
