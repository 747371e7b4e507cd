"""What the disk, a commit and the index have in common. Paths are absolute disk paths in all three."""

import hashlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from typing import Literal

from apigold.base import limits
from apigold.files import text

# "clutter" is hidden folders, virtualenvs and node_modules; "ignored" adds what git ignores.
Skip = Literal["nothing", "clutter", "ignored"]
Suffix = str | tuple[str, ...]
# Whether the repository of this run names its objects by SHA-256. A wrong value only costs time.
uses_sha256 = ContextVar("uses_sha256", default=False)


class Folder(ABC):
    """The files below one folder, by relative name with forward slashes."""

    path: str

    @abstractmethod
    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        """The digest of every file whose name ends in `suffix`."""

    @abstractmethod
    def digest(self, name: str) -> str | None:
        """None where there is no such file."""

    @abstractmethod
    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes: ...

    def names(self, suffix: Suffix, skip: Skip) -> list[str]:
        return list(self.listing(suffix, skip))

    def has_any(self, suffix: Suffix) -> bool:
        return bool(self.listing(suffix, "clutter"))

    def disk_path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.path, name))

    def label(self, name: str) -> str:
        """How to call the file in an error."""
        return shown(self.disk_path(name))


class Tree(ABC):
    is_git = False
    is_commit = False
    identity = ""  # For a commit, its id.

    @abstractmethod
    def folder(self, path: str) -> Folder:
        """A folder that does not exist is empty."""

    @abstractmethod
    def kind(self, path: str) -> Literal["file", "folder"] | None: ...

    def holds(self, path: str) -> bool:
        """Whether the path is this tree's to answer for, and not passed on to the disk."""
        return True

    def not_checked_out(self, paths: Iterable[str]) -> list[str]:
        """Those of the files that a sparse checkout leaves out."""
        return []

    def read(self, path: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        return self.folder(os.path.dirname(path)).read(os.path.basename(path), limit)

    def read_text(self, path: str) -> str:
        return text.decode_strictly(self.read(path), self.label(path))

    def label(self, path: str) -> str:
        return self.folder(os.path.dirname(path)).label(os.path.basename(path))


def digest_of(data: bytes) -> str:
    """Git's blob id, so that a file on disk and one in git compare without reading the blob."""
    algorithm = hashlib.sha256 if uses_sha256.get() else hashlib.sha1
    return algorithm(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def is_clutter(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name == "node_modules"


def without_clutter(digests: Mapping[str, str], all_names: Iterable[str]) -> dict[str, str]:
    """For a listing that was not walked. `all_names` show where virtualenvs are."""
    virtualenvs = tuple(name.removesuffix("pyvenv.cfg") for name in all_names if name.endswith("/pyvenv.cfg"))
    is_in_clutter = re.compile(r"/(?:\.[^/]*|node_modules)/").search
    return {
        name: digest
        for name, digest in digests.items()
        if not name.startswith(virtualenvs) and not is_in_clutter(f"/{name}")
    }


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_plain_relative(name: str) -> bool:
    """Whether joining `name` to a folder stays inside it."""
    if "\\" in name or "\0" in name or (name[1:2] == ":" and os.name == "nt"):
        return False
    return not {"", ".", ".."}.intersection(name.split("/"))


def relative(path: str, start: str) -> str:
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:  # Another drive.
        return path.replace(os.sep, "/")


def shown(path: str) -> str:
    """Relative where that is the shorter way to say it."""
    return min(relative(path, os.getcwd()), path, key=len)


def find_top_level(start: str) -> str | None:
    """Return the top folder of the git repository that contains a path, or None if no repository does."""
    folder = start
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, child = os.path.split(folder)
        if not child:
            return None
    return folder


def is_empty_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.listdir(path)


def read_if_exists(path: str) -> bytes | None:
    """Read a file that git or another tool keeps outside version control. Return None if there is no such file."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read()
