"""Where each golden lives in the goldens folder."""

import os
import re

from apigold import limits
from apigold.errors import ApigoldError
from apigold.files.tree import is_plain_relative

SUFFIX = ".pbtxt"
FILES, IMPORTS, LEDGER = "files/", "imports/", "ledger/"
FORMAT_FILE, FORMAT_VERSION = "FORMAT", 1
STAGE = ".updating"  # Where an update writes files before it moves them into place.

_DASHED = str.maketrans({capital: "-" + capital.lower() for capital in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"})


def message_path(full_name: str) -> str:
    return full_name.translate(_DASHED) + SUFFIX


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
    return re.sub(r"-([a-z])", lambda dashed: dashed[1].upper(), stem.rpartition("/")[2])


def qualified(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def parent_of(full_name: str) -> str:
    return full_name.rpartition(".")[0]


def simple_name(full_name: str) -> str:
    return full_name.rpartition(".")[2]


def lineage(full_name: str) -> list[str]:
    """The name, then each enclosing scope."""
    parts = full_name.split(".")
    return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]


def default_json_name(field_name: str) -> str:
    first, *rest = field_name.split("_")
    return first + "".join([word[:1].upper() + word[1:] for word in rest])


def check_name(path: str) -> None:
    if not is_plain_relative(path):
        raise ApigoldError(f"{path!r} is no plain name inside the goldens folder")
    if len(path) * 4 > limits.FILE_NAME_BYTES and max(map(len, os.fsencode(path).split(b"/"))) > limits.FILE_NAME_BYTES:
        raise ApigoldError(
            f"{subject_of(path)}: its golden's name is longer than the {limits.FILE_NAME_BYTES} bytes that "
            "file systems allow; shorten the name, or exclude its file"
        )
