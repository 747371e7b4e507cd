"""Writes edited files as a patch that `git apply` takes."""

import difflib
import io
import os
import re
from collections.abc import Iterator, Mapping

from apigold.files.tree import relative
from apigold.repair.draft import EditedFile


def patch_of(files: Mapping[str, EditedFile], top: str) -> bytes:
    """Return a unified diff with paths from the folder `top`. It is bytes, so that line ends and encodings stay."""
    top = os.path.realpath(top)
    return b"".join(line for path in sorted(files) for line in _lines(os.fsencode(relative(path, top)), files[path]))


def _lines(path: bytes, file: EditedFile) -> Iterator[bytes]:
    old_name, new_name = _quoted(b"a/" + path), _quoted(b"b/" + path)
    yield b"diff --git %b %b\n" % (old_name, new_name)
    before, after = (io.BytesIO(content).readlines() for content in file)
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, old_name, new_name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(name: bytes) -> bytes:
    """Put a name with spaces or special characters in quotes, with octal escapes, as git reads it."""
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda found: b"\\%03o" % ord(found[0]), name)
    return b'"%b"' % escaped if escaped != name or b" " in name else name
