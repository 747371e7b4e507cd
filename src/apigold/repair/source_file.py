"""Collects changes to the bytes of a .proto file, and lays out new statements the way that the file does."""

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from apigold.files import text
from apigold.layout import scanning
from apigold.layout.scanning import Statement

_REST_OF_LINE = re.compile(rb"(?:[ \t]++|/\*(?:[^*]++|\*(?!/))*+\*/)*+(?://[^\n]*+)?\r*+\n")
_INDENT = re.compile(rb"[ \t]*+")


class Replacement(NamedTuple):
    """Replaces the bytes from `start` up to `end` with `content`."""

    start: int
    end: int
    content: bytes


def with_replacements(source: bytes, replacements: Iterable[Replacement], offset: int = 0) -> bytes:
    """Apply sorted replacements to `source`, which begins at `offset` in the file that their positions refer to."""
    parts, position = [], 0
    for start, end, content in replacements:
        parts += [source[position : start - offset], content]
        position = max(position, end - offset)
    return b"".join([*parts, source[position:]])


class SourceFile:
    """A .proto file and the changes to make to it. All positions refer to the file as it was read."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._replacements: list[Replacement] = []
        # The scanner knows neither a byte order mark nor CR line ends, so it reads a copy with LF in their place.
        scanned = content if b"\n" in content else content.replace(b"\r", b"\n")
        self._scanned = b"\n\n\n" + scanned[3:] if content.startswith(codecs.BOM_UTF8) else scanned
        self.declarations = dict(scanning.declarations(self._scanned))

    @cached_property
    def uses_editions(self) -> bool:
        return any(first.words[:1] == ["edition"] for first in islice(scanning.statements(self._scanned), 1))

    def take_replacements(self) -> list[Replacement]:
        """Return the changes so far in the order of the file, and start again with none."""
        taken, self._replacements = self._replacements, []
        return sorted(taken, key=lambda each: (each.start, each.end))

    def replace(self, start: int, end: int, content: str) -> None:
        self._replacements.append(Replacement(start, end, text.encode(content)))

    def delete_token(self, start: int, end: int) -> None:
        """Delete a token and the spaces that follow it."""
        self.replace(start, self._after_spaces(end), "")

    def delete(self, statement: Statement) -> None:
        """Delete a statement, and its line if nothing else is on it. Comments inside and around the statement stay."""
        start, end = statement.start, statement.end
        written = self._scanned[start:end]
        line_end = self._line_end(end)
        if scanning.without_comments(written) != written:
            for token in scanning.tokens(self._scanned, start, end):
                self.delete_token(*token.span())
        elif self._starts_line(start) and line_end and not self._scanned[end:line_end].strip():
            self.replace(self._line_start(start), line_end, "")
        else:
            self.delete_token(start, end)

    def insert_before(self, statement: Statement, lines: Sequence[str]) -> None:
        """Insert lines above a statement and its comments, or on the statement's line if it shares that line."""
        if self._starts_line(statement.start):
            self._insert_lines(self._start_of_comments(statement), self._indent(statement.start), lines)
        else:
            self.replace(statement.start, statement.start, _on_one_line(lines) + " ")

    def insert_after(self, statement: Statement, lines: Sequence[str]) -> None:
        """Insert lines below a statement and its trailing comment, or on the statement's line if it shares that."""
        if line_end := self._line_end(statement.end):
            self._insert_lines(line_end, self._indent(statement.start), lines)
        else:
            self.replace(statement.end, statement.end, " " + _on_one_line(lines))

    def append(self, block: Statement, lines: Sequence[str]) -> None:
        """Insert lines before the closing brace of a block."""
        brace = block.end - 1
        if self._starts_line(brace):
            inner = (self._indent(each.start) for each in block.body or () if self._starts_line(each.start))
            self._insert_lines(self._line_start(brace), next(inner, self._indent(brace) + self._indent_step), lines)
        else:
            gap = "" if self._scanned[brace - 1 : brace].isspace() else " "
            self.replace(brace, brace, f"{gap}{_on_one_line(lines)} ")

    def move_before(self, statement: Statement, other: Statement) -> None:
        """Move a statement above another. Its comments and the changes already made inside it go along."""
        line_end = self._line_end(statement.end)
        if line_end and self._starts_line(statement.start) and self._starts_line(other.start):
            start, end, target, gap = self._start_of_comments(statement), line_end, self._start_of_comments(other), b""
            removed = Replacement(start, end, b"")
        else:
            start, end, target, gap = statement.start, statement.end, other.start, b" "
            removed = Replacement(start, self._after_spaces(end), b"")
        inside: list[Replacement] = []
        for each in self.take_replacements():
            (inside if start < each.start < end else self._replacements).append(each)
        moved = with_replacements(self.content[start:end], inside, start) + gap
        self._replacements += [Replacement(target, target, moved), removed]

    def add_imports(self, statements: Sequence[str]) -> None:
        """Insert import statements after the last import, or else after the package or syntax statement."""
        top_level = list(scanning.statements(self._scanned))
        for keywords in (("import",), ("package",), ("syntax", "edition")):
            if found := [each for each in top_level if each.words[:1] and each.words[0] in keywords]:
                return self.insert_after(found[-1], statements)
        return self.insert_before(top_level[0], statements)

    def _insert_lines(self, position: int, indent: bytes, lines: Sequence[str]) -> None:
        """Insert whole lines, ending them like the line above. A tab in `lines` stands for one level of nesting."""
        above = self.content[max(position - 2, 0) : position]
        line_end = b"\r\n" if above == b"\r\n" else b"\r" if above.endswith(b"\r") else b"\n"
        written = (indent + text.encode(line).replace(b"\t", self._indent_step) + line_end for line in lines)
        self._replacements.append(Replacement(position, position, b"".join(written)))

    def _start_of_comments(self, statement: Statement) -> int:
        """Return the start of the statement's line, or of the comment lines that stand directly above it."""
        start = self._line_start(statement.start)
        while start:
            above = self._line_start(start - 1)
            line = self._scanned[above:start].strip()
            if line.endswith(b"*/") and not line.startswith(b"//"):
                opening = self._scanned.rfind(b"/*", 0, start)
                if opening < 0 or not self._starts_line(opening):
                    break
                above = self._line_start(opening)
            elif not line.startswith(b"//"):
                break
            start = above
        return start

    @cached_property
    def _indent_step(self) -> bytes:
        starts = sorted(each.start for each in self.declarations.values())
        return next(
            (self._indent(start) for start in starts if self._starts_line(start) and self._indent(start)), b"  "
        )

    def _line_start(self, position: int) -> int:
        return self._scanned.rfind(b"\n", 0, position) + 1

    def _line_end(self, position: int) -> int | None:
        """Return the start of the next line if only spaces and comments follow `position`, or else None."""
        rest = _REST_OF_LINE.match(self._scanned, position)
        return rest.end() if rest else None

    def _after_spaces(self, position: int) -> int:
        spaces = _INDENT.match(self._scanned, position)
        assert spaces
        return spaces.end()

    def _indent(self, position: int) -> bytes:
        start = self._line_start(position)
        return self._scanned[start : self._after_spaces(start)]

    def _starts_line(self, position: int) -> bool:
        return self._after_spaces(self._line_start(position)) == position


def _on_one_line(lines: Sequence[str]) -> str:
    return " ".join(line.strip() for line in lines)
