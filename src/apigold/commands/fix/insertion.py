"""Adding statements to the end of a declaration in a .proto file, in the file's own manner."""

import json
import re
from collections.abc import Mapping, Sequence

from apigold.store.snapshot import Location

_CODECS_BY_MARK = {
    "\ufeff".encode(codec): codec for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
}


def with_statements(source: bytes, additions: Mapping[Location, Sequence[str]]) -> bytes:
    """Every byte that was there stays: encoding, byte order mark and line ends."""
    # A codec that drops the byte order mark would write its own back, so the mark is kept apart.
    detected = json.detect_encoding(source)
    mark = source[: len("".encode(detected))]
    codec = _CODECS_BY_MARK.get(mark, detected)
    errors = "surrogateescape" if codec == "utf-8" else "surrogatepass"
    content = source[len(mark) :].decode(codec, errors)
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
    return mark + "".join(line + end for line, end in zip(lines, ends, strict=True)).encode(codec, errors)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("//", "/*", "*"))
