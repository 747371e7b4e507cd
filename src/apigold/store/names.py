"""Where each golden lives in the goldens folder."""

import os
import re

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.files.tree import is_plain_relative

SUFFIX = ".pbtxt"
FILES, IMPORTS, LEDGER = "files/", "imports/", "ledger/"
PROJECTS = "projects"  # Has a goldens folder for each further project of the config.
PINS, PIN_SUFFIX = "pins/", ".pinned"
FORMAT_FILE, FORMAT_VERSION = "FORMAT", 1
STAGE = ".updating"  # Where an update writes files before it moves them into place.

# It has the other characters too, since `translate` is slow to find that one is missing.
_DASHED = {code: f"-{chr(code).lower()}" if chr(code).isupper() else chr(code) for code in range(128)}


def message_path(full_name: str) -> str:
    return dashed(full_name) + SUFFIX


def dashed(name: str) -> str:
    """File systems that ignore case could not tell the names apart otherwise."""
    return name.translate(_DASHED)


def file_path(import_name: str) -> str:
    return FILES + import_name + SUFFIX


def import_path(full_name: str) -> str:
    return IMPORTS + message_path(full_name)


def is_message_path(path: str) -> bool:
    return "/" not in path


def subject_of(path: str) -> str:
    """The full name or import name that a golden's place says it describes."""
    stem = path.removesuffix(SUFFIX)
    if path.startswith(FILES):
        return stem.removeprefix(FILES)
    return re.sub(r"-([a-z])", lambda letter: letter[1].upper(), stem.rpartition("/")[2])


def check_name(path: str) -> None:
    if not is_plain_relative(path):
        raise ApigoldError(f"{path!r} is no plain name inside the goldens folder")
    if len(path) * 4 > limits.FILE_NAME_BYTES and max(map(len, os.fsencode(path).split(b"/"))) > limits.FILE_NAME_BYTES:
        raise ApigoldError(
            f"{subject_of(path)}: its golden's name is longer than the {limits.FILE_NAME_BYTES} bytes that "
            "file systems allow; shorten the name, or exclude its file"
        )
