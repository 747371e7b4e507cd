"""Defines `Tree`, the interface for reading the disk, a git commit or git's index, and helpers for paths.

Every tree takes absolute disk paths, even if it reads from git.
"""

import hashlib
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar
from typing import Literal

from apigold.base import limits
from apigold.files import text

# A listing can skip "clutter" (hidden folders, virtualenvs and node_modules), or that and all files "ignored" by git.
Skip = Literal["nothing", "clutter", "ignored"]
Suffix = str | tuple[str, ...]
# This is true if the repository uses SHA-256 object ids. With a wrong value, digests differ and more files are read.
uses_sha256 = ContextVar("uses_sha256", default=False)
_VERBATIM = "\\\\?\\"


class Folder(ABC):
    """Gives access to the files below one folder, by their relative names with forward slashes."""

    path: str

    @abstractmethod
    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        """Map the name of every file that ends in `suffix` to the digest of its content."""

    @abstractmethod
    def digest(self, name: str) -> str | None:
        """Return the digest of the file's content, or None if there is no such file."""

    @abstractmethod
    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes: ...

    def start_listing(self, suffix: Suffix, skip: Skip) -> Callable[[], dict[str, str]]:
        """Start a `listing`, and return a function that finishes it. In between, another process may work on it."""
        return lambda: self.listing(suffix, skip)

    def names(self, suffix: Suffix, skip: Skip) -> list[str]:
        return list(self.listing(suffix, skip))

    def has_any(self, suffix: Suffix) -> bool:
        return bool(self.listing(suffix, "clutter"))

    def is_recorded(self, name: str) -> bool:
        """Tell whether the file's content comes from git or a pin, and not from whatever this machine has today."""
        return False

    def disk_path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.path, name))

    def label(self, name: str) -> str:
        """Return the name by which an error message refers to the file."""
        return shown(self.disk_path(name))


class Tree(ABC):
    """Gives access to one version of the project's files: the disk, a git commit or git's index."""

    is_git = False
    is_commit = False
    identity = ""  # This is the commit id if the tree is a commit.

    @abstractmethod
    def folder(self, path: str) -> Folder:
        """Open a folder. A folder that does not exist behaves as an empty one."""

    @abstractmethod
    def kind(self, path: str) -> Literal["file", "folder"] | None: ...

    def holds(self, path: str) -> bool:
        """Tell whether the path is in this tree. A git tree reads paths outside its repository from disk."""
        return True

    def not_checked_out(self, paths: Iterable[str]) -> list[str]:
        """Return those of the given files that a sparse checkout leaves out."""
        return []

    def read(self, path: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        return self.folder(os.path.dirname(path)).read(os.path.basename(path), limit)

    def read_text(self, path: str) -> str:
        return text.decode_strictly(self.read(path), self.label(path))

    def label(self, path: str) -> str:
        return self.folder(os.path.dirname(path)).label(os.path.basename(path))


def digest_of(data: bytes) -> str:
    """Hash content as git does for a blob id, so that a file can be compared with a blob without reading the blob."""
    algorithm = hashlib.sha256 if uses_sha256.get() else hashlib.sha1
    return algorithm(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def is_clutter(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name == "node_modules"


def without_clutter(digests: dict[str, str], all_names: Iterable[str]) -> dict[str, str]:
    """Drop the files in hidden folders, node_modules and virtualenvs from a listing that came from git.

    `all_names` lists every file, so that a virtualenv can be recognised by its pyvenv.cfg.
    """
    virtualenvs = tuple(name.removesuffix("pyvenv.cfg") for name in all_names if name.endswith("/pyvenv.cfg"))
    is_in_clutter = re.compile(r"/(?:\.[^/\0]*|node_modules)/").search
    # One search of all names is quicker than one for each.
    if not virtualenvs and not is_in_clutter("\0/".join(["", *digests])):
        return digests
    return {
        name: digest
        for name, digest in digests.items()
        if not name.startswith(virtualenvs) and not is_in_clutter(f"/{name}")
    }


def is_within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_plain_relative(name: str) -> bool:
    """Tell whether `name` is a relative path that cannot lead out of the folder that it is joined to."""
    if "\\" in name or "\0" in name or (":" in name and sys.platform == "win32"):
        return False
    return not {"", ".", ".."}.intersection(name.split("/"))


def relative(path: str, start: str) -> str:
    if start and path.startswith(start + os.sep) and path == os.path.normpath(path):  # `relpath` is many times slower.
        return path[len(start) + 1 :].replace(os.sep, "/")
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:  # Windows has no relative path between two drives.
        return path.replace(os.sep, "/")


def common_folder(paths: Collection[str]) -> str:
    """Return the deepest folder that holds the paths. If they are on several Windows drives, the first drive counts."""
    drive = os.path.splitdrive(min(paths))[0]
    return os.path.commonpath([path for path in paths if path.startswith(drive)])


def shown(path: str) -> str:
    """Spell a path for a message: relative to the current folder, unless the absolute path is shorter."""
    path = path.replace(_VERBATIM + "UNC", "\\").removeprefix(_VERBATIM)
    return min(relative(path, os.getcwd()), path.replace(os.sep, "/"), key=len)


def verbatim(path: str) -> str:
    """Spell an absolute path so that Windows accepts it even if it is over 260 characters or has a name like `aux`."""
    if sys.platform != "win32" or not os.path.isabs(path):
        return path
    path = os.path.normpath(path.replace("/", "\\"))
    if path.startswith((_VERBATIM, "\\\\.\\")):
        return path
    return _VERBATIM + ("UNC" + path[1:] if path.startswith("\\\\") else path)


def upward(folder: str, top: str = "") -> Iterator[str]:
    """Yield a folder and then each folder above it, as far as `top` or else the root of the file system."""
    yield folder
    while folder != top and folder != os.path.dirname(folder):
        yield (folder := os.path.dirname(folder))


def find_top_level(start: str) -> str | None:
    """Return the top folder of the git repository that contains a path, or None if no repository does."""
    return next((folder for folder in upward(start) if os.path.exists(os.path.join(folder, ".git"))), None)


def is_empty_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.listdir(path)


def read_if_exists(path: str) -> bytes | None:
    """Read a file that git or another tool keeps outside version control. Return None if there is no such file."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read()
