"""Folders on disk. Digests are remembered by each file's stat, so an unchanged file is not read."""

import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from typing import Literal

from apigold import limits
from apigold.cache import Cache
from apigold.errors import ApigoldError
from apigold.files.git import ignored_names
from apigold.files.tree import Folder, Skip, Tree, digest_of, is_clutter, is_within, shown

_SECOND = 10**9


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

    def listing(self, suffix: str, skip: Skip) -> dict[str, str]:
        if not os.path.lexists(self.path):
            return {}
        try:
            if self._cache.folder is None:
                return {name: digest_of(self.read(name)) for name, _ in self._walk(suffix, skip)}
            return self._remembered_listing(suffix, skip)
        except OSError as error:
            raise self._unreadable(error) from error

    def has_any(self, suffix: str) -> bool:
        try:
            return any(self._walk(suffix, "clutter"))
        except OSError as error:
            raise self._unreadable(error) from error

    def digest(self, name: str) -> str | None:
        return digest_of(self.read(name)) if os.path.isfile(self.disk_path(name)) else None

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        try:
            with open(f"{self.path}/{name}", "rb", buffering=0) as file:
                size = os.fstat(file.fileno()).st_size
                if size > limit:
                    limits.check_size(self.label(name), size, limit)
                if size:
                    return file.readall()
                with open(file.fileno(), "rb", closefd=False) as stream:  # A pipe or device has no size.
                    data = stream.read(limit + 1)
        except OSError as error:
            raise ApigoldError(f"{self.label(name)}: cannot read: {error.strerror}") from error
        limits.check_size(self.label(name), len(data), limit)
        return data

    def _unreadable(self, error: OSError) -> ApigoldError:
        return ApigoldError(f"{shown(error.filename or self.path)}: cannot read: {error.strerror}")

    def _remembered_listing(self, suffix: str, skip: Skip) -> dict[str, str]:
        key = ("digests", self.path, suffix, skip)
        cells = (self._cache.load(key) or b"").decode("utf-8", "surrogateescape").split("\0")
        known = dict(zip(cells[::2], cells[1::2], strict=False))
        started = time.time_ns()
        digests, learned = {}, {}
        for name, entry in self._walk(suffix, skip):
            stat = entry.stat()
            stamp = f"{name}/{hash((stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino))}"
            digest = known.get(stamp)
            if digest is None:
                digest = digest_of(self.read(name))
                if _has_settled(stat.st_ctime_ns, started):
                    learned[stamp] = digest
            digests[name] = digest
        # Rewriting a large record costs more than reading a few files again.
        if len(learned) * 200 > len(digests):
            kept = {stamp: digest for stamp, digest in known.items() if digests.get(stamp.rpartition("/")[0]) == digest}
            latest = {stamp.rpartition("/")[0]: f"{stamp}\0{digest}" for stamp, digest in (kept | learned).items()}
            self._cache.save(key, "\0".join(latest.values()).encode("utf-8", "surrogateescape"))
        return digests

    def _walk(self, suffix: str, skip: Skip) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Links come last, and only lead where the walk has not been, so no file is seen twice."""
        ignored = ignored_names(self.path) if skip == "ignored" else frozenset()
        entered = [os.path.realpath(self.path)]
        folders = [""]
        links: deque[tuple[str, os.DirEntry[str]]] = deque()
        while folders or links:
            if not folders:
                name, entry = links.popleft()
                target = os.path.realpath(entry.path)
                if entry.is_dir():
                    if not any(is_within(target, seen) or is_within(seen, target) for seen in entered):
                        entered.append(target)
                        folders.append(name + "/")
                elif name.endswith(suffix) and (skip == "nothing" or not _is_twin(target, suffix, entered)):
                    yield name, entry
                continue
            prefix = folders.pop()
            if prefix and skip != "nothing" and os.path.exists(f"{self.path}/{prefix}pyvenv.cfg"):
                continue
            for entry in _entries(f"{self.path}/{prefix}"):
                name = prefix + entry.name
                if name in ignored:
                    continue
                if entry.is_file(follow_symlinks=False):
                    if name.endswith(suffix):
                        yield name, entry
                elif skip != "nothing" and is_clutter(entry.name):
                    continue
                elif entry.is_symlink():
                    links.append((name, entry))
                elif entry.is_dir():
                    folders.append(name + "/")


def _entries(path: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(path) as entries:
        yield from entries


def _is_twin(target: str, suffix: str, entered: list[str]) -> bool:
    return target.endswith(suffix) and os.path.exists(target) and any(is_within(target, seen) for seen in entered)


def _has_settled(changed_ns: int, now_ns: int) -> bool:
    """A second write within the file system's clock tick would leave the same stat."""
    tick = 2 * _SECOND if changed_ns % _SECOND == 0 else _SECOND // 10
    return now_ns - changed_ns > tick
