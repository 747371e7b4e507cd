"""Adds statements to the end of a message or enum, following the indentation and line ends of its .proto file."""

import codecs
import re
from collections.abc import Mapping, Sequence

from apigold.layout.scanning import declarations


def with_statements(source: bytes, additions: Mapping[str, Sequence[str]]) -> bytes:
    """Insert statements into the types with these full names, leaving every existing byte as it is."""
    # The scanner reads a copy with the same offsets, in which lines end in "\n" and the byte order mark is blank.
    plain = source if b"\n" in source else source.replace(b"\r", b"\n")
    plain = re.sub(b"^" + codecs.BOM_UTF8, b"\n\n\n", plain)
    found = dict(declarations(plain))

    def indent_before(offset: int) -> bytes | None:
        """Return the white space between the start of the line and the offset, or None if there is other text."""
        before = plain[plain.rfind(b"\n", 0, offset) + 1 : offset]
        return None if before.strip() else before

    indents = (indent_before(start) for start in sorted(statement.start for statement in found.values()))
    one_level = next(filter(None, indents), b"  ")
    edited = bytearray(source)
    for name in sorted(additions.keys() & found.keys(), key=lambda name: -found[name].end):
        brace, added = found[name].end - 1, [statement.encode() for statement in additions[name]]
        if (outer := indent_before(brace)) is None:
            edited[brace:brace] = (b"" if source[brace - 1] in b" \t" else b" ") + b" ".join(added) + b" "
            continue
        line_start = brace - len(outer)
        line_end = source[len(plain[: line_start - 1].rstrip(b"\r")) : line_start]
        indents = (indent_before(member.start) for member in found[name].body or ())
        indent = next((each for each in indents if each is not None), outer + one_level)
        edited[line_start:line_start] = b"".join(indent + statement + line_end for statement in added)
    return bytes(edited)
