"""What a .proto file says of itself, read without a compiler."""

import re
from collections.abc import Iterator

from apigold.base.text_tree import unescape

COMMENT = rb"//[^\n]*|/\*.*?\*/"
STRING = rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_GAP = rb"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/)){0,2000}\*/){0,2000}"
_IMPORT = rb"import%b(?:(?:public|weak|option)%b)?((?:(?:%b)%b)+);" % (_GAP, _GAP, STRING, _GAP)


def scan_imports(source: bytes) -> list[str]:
    """A guess that errs on the side of too many (a commented-out import counts); protoc has the last word."""
    names = [
        b"".join(part[1:-1] for part in re.findall(STRING, strings)).decode("utf-8", "replace")
        for strings in re.findall(_IMPORT, source)
    ]
    return list(map(unescape, names))


def scan_package(source: bytes) -> str:
    found = re.search(rb"(?m)(?:^|;)[ \t]*package\s+([\w.]+)\s*;", source)
    return found[1].decode() if found else ""


def without_comments(source: bytes) -> bytes:
    return re.sub(rb"%b|(%b)" % (COMMENT, STRING), rb"\1", source, flags=re.DOTALL)


def without_strings(source: bytes) -> bytes:
    """Of source that has no comments."""
    return re.sub(STRING, b'""', source)


def tokens(source: bytes) -> Iterator[re.Match[bytes]]:
    """Without the comments."""
    found = re.finditer(rb"%b|%b|-?\w+|\S" % (COMMENT, STRING), source, re.DOTALL)
    return (token for token in found if not token[0].startswith((b"//", b"/*")))
