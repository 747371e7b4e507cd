"""Text as people save it, and the accidents that befall it."""

import json
import re

from apigold.base.errors import ApigoldError

CONFLICT_MARKER = r"(?m)^(?:<{7}|>{7})(?:\s|$)"
_ACCIDENTS = (
    (r"\Aversion https://git-lfs", "this is a Git LFS pointer, not the file; run `git lfs pull`"),
    (CONFLICT_MARKER, "unresolved merge conflict markers"),
    (r"(?m)^[ \t]*\d*[ \t]*\|", "a `|` gutter, as pasted from a web page; save the raw file instead"),
    (r"(?i)\A\s*<(?:!doctype|html)", "this is a web page; save the raw file instead"),
    (r"\A\s*```", "a Markdown fence, as pasted from a web page; remove it"),
    (r"\A\s*\Z", "the file is empty"),
)


def decode(data: bytes) -> str:
    """With LF line ends. Bytes that are not UTF-8 are kept, as surrogates."""
    codec = json.detect_encoding(data)
    text = data.decode(codec, "surrogateescape" if codec.startswith("utf-8") else "replace")
    if "\r" in text:
        text = re.sub(r"\r+\n", "\n", text) if "\n" in text else text.replace("\r", "\n")
    return text


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def as_plain_utf8(data: bytes) -> bytes:
    """Without a byte order mark, and with LF line ends."""
    return encode(decode(data))


def unreadable(label: str, text: str, line: int | None, cause: str, column: int | None = None) -> ApigoldError:
    """The error for a file that a parser refused, naming the accident behind it if there is a known one."""
    for pattern, accident in _ACCIDENTS:
        found = re.search(pattern, text)
        if found and (pattern == CONFLICT_MARKER or text.count("\n", 0, found.start()) < (line or 1)):
            return ApigoldError(f"{label}:{text.count(chr(10), 0, found.start()) + 1}: {accident}")
    lines = text.split("\n")
    first = next((number for number, content in enumerate(lines, 1) if content.strip()), 1)
    if line in (first, first + 1) and not re.search(r'[={};"\[]|^\s*(?:/[/*]|#)', lines[first - 1]):
        return ApigoldError(f"{label}:{first}: {lines[first - 1].strip()[:60]!r} looks like a title line; remove it")
    place = "".join(f":{number}" for number in (line, column) if number)
    return ApigoldError(f"{label}{place}: {cause}")
