"""Maps the names in a schema to the paths of their goldens in the goldens folder, and back."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.files.tree import is_plain_relative

SUFFIX = ".pbtxt"
FILES, IMPORTS, LEDGER = "files/", "imports/", "ledger/"
PROJECTS = "projects"  # This folder holds a goldens folder for each of the config's `[[projects]]`.
PINS, PIN_SUFFIX = "pins/", ".pinned"
FORMAT_FILE, FORMAT_VERSION = "FORMAT", 1
# This file says that the imported types' goldens keep custom options. Where it is absent, they may hold only shapes.
OPTIONS_MARK, OPTIONS_MARK_TEXT = "imports/OPTIONS", b"These goldens include their types' custom options.\n"
STAGE = ".updating"  # Where an update writes files before it moves them into place.

# The table maps every ASCII character and not only capitals, because `translate` is slow on characters that it lacks.
_DASHED = [f"-{letter.lower()}" if letter.isupper() else letter for letter in map(chr, range(128))]
# Windows keeps these names for devices, in any case and with any extension, and its git refuses to check them out.
# The lookahead only makes the search of a large folder's names faster.
_DEVICE = r"/(?=[acnlpACNLP])(?i:con|prn|aux|nul|com[0-9]|lpt[0-9]|conin\$|conout\$)"
_RESERVED = re.compile(rf"{_DEVICE}(?=[./])")


def message_path(full_name: str) -> str:
    return escaped(dashed(full_name) + SUFFIX)


def dashed(name: str) -> str:
    """Replace each capital with a dash and its lowercase letter, as TensorFlow does: `Order` becomes `-order`.

    This keeps names that differ only in case apart on file systems that ignore case.
    """
    return name.translate(_DASHED)


def escaped(path: str) -> str:
    """Add a `+` to each name that Windows reserves: `aux.-order.pbtxt` becomes `aux+.-order.pbtxt`, on every system."""
    return _RESERVED.sub(lambda name: f"{name[0]}+", f"/{path}")[1:]


def unescaped(path: str) -> str:
    return re.sub(rf"({_DEVICE})\+(?=[./])", r"\1", f"/{path}")[1:] if "+" in path else path


def old_names_among(paths: Collection[str]) -> dict[str, str]:
    """Find the files that were stored before reserved names were escaped, and map each escaped path to the old one."""
    if not _RESERVED.search("\0/".join(["", *paths])):  # One search is much quicker than one for each path.
        return {}
    return {new: path for path in paths if (new := escaped(path)) != path}


def case_clash(paths: Iterable[str]) -> list[str]:
    """Return two files or folders that Windows or macOS would take for one, or an empty list if there are none."""
    seen: dict[str, str] = {}
    for path in sorted(paths):
        while path:
            if (other := seen.setdefault(unicodedata.normalize("NFC", path).lower(), path)) != path:
                return [other, path]
            path = path.rpartition("/")[0]
    return []


def file_path(import_name: str) -> str:
    return escaped(FILES + import_name + SUFFIX)


def import_path(full_name: str) -> str:
    return IMPORTS + message_path(full_name)


def is_message_path(path: str) -> bool:
    return "/" not in path


def subject_of(path: str) -> str:
    """Return the full name or import name that the golden at this path describes."""
    stem = unescaped(path).removesuffix(SUFFIX)
    if path.startswith(FILES):
        return stem.removeprefix(FILES)
    return re.sub(r"-([a-z])", lambda letter: letter[1].upper(), stem.rpartition("/")[2])


def check_name(path: str) -> None:
    """Raise an error if a path would leave the goldens folder, or has a name too long for a file system."""
    if not is_plain_relative(path):
        raise ApigoldError(f"{path!r} is no plain name inside the goldens folder")
    if len(path) * 4 > limits.FILE_NAME_BYTES and max(map(len, os.fsencode(path).split(b"/"))) > limits.FILE_NAME_BYTES:
        raise ApigoldError(
            f"{subject_of(path)}: its golden's name is longer than the {limits.FILE_NAME_BYTES} bytes that "
            "file systems allow; shorten the name, or exclude its file"
        )
