"""Folders on disk. Digests are remembered by each file's stat, so an unchanged file is not read."""

import os
import sys
import time
from array import array
from collections.abc import Collection
from typing import Literal, NamedTuple

from apigold.base import limits
from apigold.base.errors import ApigoldError, did_you_mean
from apigold.files.cache import Cache
from apigold.files.git.repository import ignored_names
from apigold.files.stamps import STAMP, has_settled, stamp_of, stamps_in
from apigold.files.tree import Folder, Skip, Suffix, Tree, digest_of, shown
from apigold.files.walking import Walk

_UNSETTLED = -1  # Marks a file that must be read again. Python never gives -1 as a hash, so it matches no stamp.


class DiskTree(Tree):
    def __init__(self, cache: Cache) -> None:
        # Windows has no change time, and a modification time can be put back.
        self._cache = Cache(None) if sys.platform == "win32" else cache

    def folder(self, path: str) -> Folder:
        return DiskFolder(path, self._cache)

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        if os.path.isdir(path):
            return "folder"
        return "file" if os.path.exists(path) else None


class DiskFolder(Folder):
    def __init__(self, path: str, cache: Cache) -> None:
        self.path = path
        self._cache = cache

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        if not os.path.exists(self.path) and not os.path.islink(self.path):
            return {}
        try:
            if self._cache.folder is None:
                walk = Walk(self.path, suffix, skip, self._ignored(skip))
                return {name: digest_of(self.read(name)) for batch in walk for name in batch}
            return self._remembered_listing(suffix, skip)
        except OSError as error:
            raise self._unreadable(error) from error

    def names(self, suffix: Suffix, skip: Skip) -> list[str]:
        try:
            return [name for batch in Walk(self.path, suffix, skip, self._ignored(skip)) for name in batch]
        except OSError as error:
            raise self._unreadable(error) from error

    def has_any(self, suffix: Suffix) -> bool:
        try:
            return any(Walk(self.path, suffix, "clutter", ()))
        except OSError as error:
            raise self._unreadable(error) from error

    def digest(self, name: str) -> str | None:
        return digest_of(self.read(name)) if os.path.isfile(self.disk_path(name)) else None

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        path = f"{self.path}/{name}"
        try:
            # A file object would double the system calls, which counts with tens of thousands of small files.
            descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
            try:
                found = os.fstat(descriptor)
                if found.st_size > limit:
                    limits.check_size(self.label(name), found.st_size, limit)
                data = os.read(descriptor, found.st_size + 1)
                if len(data) == found.st_size:
                    return data
                with open(descriptor, "rb", closefd=False) as stream:  # A pipe or device has no size.
                    data += stream.read(limit + 1)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise ApigoldError(f"{self.label(name)}: cannot read: {error.strerror}") from error
        limits.check_size(self.label(name), len(data), limit)
        return data

    def _unreadable(self, error: OSError) -> ApigoldError:
        return ApigoldError(f"{shown(error.filename or self.path)}: cannot read: {error.strerror}")

    def _remembered_listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        started, ignored = time.time_ns(), self._ignored(skip)
        key = ("digests", self.path, suffix, skip, sorted(ignored))
        known = _Record.read(self._cache.load(key))
        names, folders = known.names, known.folders
        # A folder's stamp changes when a file comes or goes, so while all are the same there is no need to list them.
        if not (folders and all(stamp_of(path) == stamp for path, stamp in folders.items())):
            walk = Walk(self.path, suffix, skip, ignored)
            names = [name for batch in walk for name in batch]
            is_settled = all(has_settled(found.st_ctime_ns, started) for found in walk.folders.values())
            can_tell = is_settled and not walk.has_met_links
            folders = {path: hash(STAMP(found)) for path, found in walk.folders.items()} if can_tell else {}
        stamps = stamps_in(self.path, names)
        digests, known_stamps = known.columns_for(names)
        outdated = [] if known_stamps == stamps else [i for i, stamp in enumerate(stamps) if stamp != known_stamps[i]]
        learned = 0
        for index in outdated:
            digests[index] = digest_of(self.read(names[index]))
            if has_settled(os.stat(f"{self.path}/{names[index]}").st_ctime_ns, started):
                learned += 1
            else:
                stamps[index] = _UNSETTLED
        # Rewriting a large record costs more than reading a few files again.
        if learned * 200 > len(names) or (folders and folders != known.folders):
            self._cache.save(key, _Record(folders, names, digests, stamps).written())
        return dict(zip(names, digests, strict=True))

    def _ignored(self, skip: Skip) -> Collection[str]:
        return ignored_names(self.path) if skip == "ignored" else ()


class _Record(NamedTuple):
    """The stamp of each folder, and the name, digest and stamp of each file."""

    folders: dict[str, int]
    names: list[str]
    digests: list[str]
    stamps: "array[int]"

    @staticmethod
    def read(cached: tuple[dict[str, int], str, str, bytes] | None) -> "_Record":
        folders, names, digests, stamps = cached or ({}, "", "", b"")
        return _Record(folders, names.split("\0") if names else [], digests.split(), array("q", stamps))

    def written(self) -> tuple[dict[str, int], str, str, bytes]:
        return self.folders, "\0".join(self.names), " ".join(self.digests), self.stamps.tobytes()

    def columns_for(self, names: list[str]) -> tuple[list[str], "array[int]"]:
        """The digests and stamps of these files."""
        if names == self.names:
            return self.digests, self.stamps
        rows = dict(zip(self.names, zip(self.digests, self.stamps, strict=True), strict=True))
        found = [rows.get(name, ("", _UNSETTLED)) for name in names]
        return [digest for digest, _ in found], array("q", (stamp for _, stamp in found))


def nearest_name(path: str) -> str:
    """For a path that does not exist: a sentence ending that offers the nearest one that does."""
    folder, name = os.path.split(path)
    return did_you_mean(name, os.listdir(folder)) if os.path.isdir(folder) else ""
