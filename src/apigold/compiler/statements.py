"""Where each declaration stands in a file that protoc has accepted.

protoc can tell too, but only by compiling the file and its imports a second time. A test holds this to its answer.
"""

import bisect
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from apigold.base.full_names import qualified
from apigold.compiler.dumped import Span
from apigold.layout.scanning import COMMENT, STRING

_PIECE = re.compile(rb"""(?:\s++|%b)*+((?:[^;{}"'/]++|%b|%b|/)*+)([;{}])""" % (COMMENT, STRING, COMMENT), re.DOTALL)
_BLOCK = re.compile(
    rb"(?:(?:export|local)\s+)?(message|enum|service|oneof)\s+(\w+)\s*|(extend)\b.*|(rpc)\s+(\w+).*", re.DOTALL
)
_MEMBER = re.compile(rb"(?!(?:option|reserved|extensions)\b)[^=]*?\b(group\s+)?(\w+)\s*=")
_FILE_OPTION = re.compile(rb"option\s+(\w+)\s*=")


class _Block(NamedTuple):
    """`scope` is what its members' names start with. A group has two `names`, and an `extend` has none."""

    start: int
    names: list[str]
    scope: str


def spans_in(source: bytes, wanted: Collection[str]) -> dict[str, Span]:
    """By full name; a file option is `option NAME`, and the empty name is the package statement."""
    line_starts = [0, *(found.end() for found in re.finditer(b"\n", source))]

    def place(offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(line_starts, offset)
        return line, len(source[line_starts[line - 1] : offset].expandtabs(8)) + 1

    return {name: (*place(start), *place(end)) for name, start, end in _declarations(source) if name in wanted}


def _declarations(source: bytes) -> Iterator[tuple[str, int, int]]:
    """Each one's name, and its first and last offset."""
    statements = list(_statements(source))
    packages = [b"".join(words.split())[7:] for words, *_ in statements if re.match(rb"package\s[^=]*$", words)]
    blocks = [_Block(0, [], packages[0].decode() if packages else "")]
    for words, closer, start, end in statements:
        scope = blocks[-1].scope
        if closer == b"}":
            if len(blocks) == 1:  # Files outside the guard are scanned too, and those may be broken.
                return
            block = blocks.pop()
            yield from ((name, block.start, end) for name in block.names)
        elif closer == b"{":
            blocks.append(_block(words, start, scope))
        elif len(blocks) == 1:
            if option := _FILE_OPTION.match(words):
                yield f"option {option[1].decode()}", start, end
            elif words.startswith(b"package"):
                yield "", start, end
        elif member := _MEMBER.match(words):
            yield qualified(scope, member[2].decode()), start, end
        elif (method := _BLOCK.fullmatch(words)) and method[4]:
            yield qualified(scope, method[5].decode()), start, end


def _block(words: bytes, start: int, scope: str) -> _Block:
    if (group := _MEMBER.match(words)) and group[1]:
        name = qualified(scope, group[2].decode())
        return _Block(start, [name, qualified(scope, group[2].decode().lower())], name)
    found = _BLOCK.fullmatch(words)
    if found is None or found[3]:
        return _Block(start, [], scope)
    name = qualified(scope, (found[2] or found[5]).decode())
    return _Block(start, [name], scope if found[1] == b"oneof" else name)


def _statements(source: bytes) -> Iterator[tuple[bytes, bytes, int, int]]:
    """The words of each, the `;`, `{` or `}` after them, and the offsets. An option's braces do not count."""
    words, start, depth, position = b"", 0, 0, 0
    while piece := _PIECE.match(source, position):
        more, closer, position = piece[1], piece[2], piece.end()
        if b"/" in more or b'"' in more or b"'" in more:
            more = re.sub(rb"%b|%b" % (STRING, COMMENT), b" ", more, flags=re.DOTALL)
        if not words:
            start = piece.start(1)
        if not depth:
            words += more
        if closer == b"{" and (depth or more.rstrip().endswith(b"=")):
            depth += 1
        elif depth:
            depth -= 1 if closer == b"}" else 0
        else:
            yield words, closer, start, position
            words = b""
