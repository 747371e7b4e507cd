"""Adding statements to the end of a declaration in a .proto file, in the file's own manner."""

import codecs
import re
from collections.abc import Mapping, Sequence

from apigold.store.snapshot import Location


def with_statements(source: bytes, additions: Mapping[Location, Sequence[str]]) -> bytes:
    """Insert statements before the closing brace of each declaration, leaving every existing byte as it is."""
    mark = codecs.BOM_UTF8 if source.startswith(codecs.BOM_UTF8) else b""
    content = source.decode("utf-8-sig", "surrogateescape")
    parts = re.split(r"(\r*\n)" if "\n" in content else r"(\r)", content)
    lines, ends = parts[::2], [*parts[1::2], ""]
    unit = next((indent for line in lines if (indent := _indent(line)) and _is_code(line)), "  ")
    for place in sorted(additions, key=lambda place: place.end or (0, 0), reverse=True):
        assert place.end
        last, brace = place.end[0] - 1, place.end[1] - 2
        before, after = lines[last][:brace], lines[last][brace:]
        if before.strip():
            gap = "" if before.endswith((" ", "\t")) else " "
            lines[last] = f"{before}{gap}{' '.join(additions[place])} {after}"
        else:
            members = [line for line in lines[place.line : last] if _is_code(line) and line.strip() != "{"]
            indent = _indent(members[0]) if members else before + unit
            lines[last] = "".join(indent + statement + ends[last - 1] for statement in additions[place]) + lines[last]
    return mark + "".join(line + end for line, end in zip(lines, ends, strict=True)).encode("utf-8", "surrogateescape")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("//", "/*", "*"))
