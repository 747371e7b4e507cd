"""Folders on disk. Digests are remembered by each file's stat, so an unchanged file is not read."""

import os
import sys
import time
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from apigold.base import limits
from apigold.base.errors import ApigoldError, did_you_mean
from apigold.files import inputs
from apigold.files.cache import Cache
from apigold.files.git import ignored_names
from apigold.files.tree import Folder, Skip, Suffix, Tree, digest_of, is_clutter, is_within, shown

_UNSETTLED = -1  # Marks a file that must be read again. Python never gives -1 as a hash, so it matches no stamp.


class DiskTree(Tree):
    def __init__(self, cache: Cache) -> None:
        # Windows has no change time, and a modification time can be put back.
        self._cache = Cache(None) if sys.platform == "win32" else cache

    def folder(self, path: str) -> Folder:
        return DiskFolder(path, self._cache)

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        if inputs.is_folder(path):
            return "folder"
        return "file" if inputs.exists(path) else None


class DiskFolder(Folder):
    def __init__(self, path: str, cache: Cache) -> None:
        self.path = path
        self._cache = cache

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        if not inputs.exists(self.path) and not os.path.islink(self.path):
            return {}
        try:
            if self._cache.folder is None:
                return {name: digest_of(self.read(name)) for batch, _ in self._walk(suffix, skip) for name in batch}
            return self._remembered_listing(suffix, skip)
        except OSError as error:
            raise self._unreadable(error) from error

    def has_any(self, suffix: Suffix) -> bool:
        try:
            return any(self._walk(suffix, "clutter"))
        except OSError as error:
            raise self._unreadable(error) from error

    def digest(self, name: str) -> str | None:
        return digest_of(self.read(name)) if inputs.is_file(self.disk_path(name)) else None

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        try:
            with open(f"{self.path}/{name}", "rb", buffering=0) as file:
                inputs.note_stat(f"{self.path}/{name}", found := os.fstat(file.fileno()))
                size = found.st_size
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

    def _remembered_listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        started = time.time_ns()
        names: list[str] = []
        stamps = array("q")
        for batch, stats in self._walk(suffix, skip):
            names += batch
            stamps.extend(map(hash, map(inputs.STAMP, stats)))
        key = ("digests", self.path, suffix, skip)
        known_names, known_digests, known_stamps = _decoded(self._cache.load(key))
        if known_names != names:
            places = dict(zip(known_names, range(len(known_names)), strict=True))
            known_digests, known_stamps = (
                [column[places[name]] if name in places else default for name in names]
                for column, default in ((known_digests, ""), (known_stamps, _UNSETTLED))
            )
        outdated = [] if known_stamps == stamps else [i for i, stamp in enumerate(stamps) if stamp != known_stamps[i]]
        learned = 0
        for index in outdated:
            known_digests[index] = digest_of(self.read(names[index]))
            if inputs.has_settled(os.stat(f"{self.path}/{names[index]}").st_ctime_ns, started):
                learned += 1
            else:
                stamps[index] = _UNSETTLED
        # Rewriting a large record costs more than reading a few files again.
        if learned * 200 > len(names):
            self._cache.save(key, _encoded(names, known_digests, stamps))
        inputs.note_listing(self.path, names, stamps)
        return dict(zip(names, known_digests, strict=True))

    def _walk(self, suffix: Suffix, skip: Skip) -> Iterator[tuple[list[str], Iterator[os.stat_result]]]:
        """Folder by folder. Links come last, and only lead where the walk has not been, so no file is seen twice."""
        ignored = ignored_names(self.path) if skip == "ignored" else frozenset()
        entered = [os.path.realpath(self.path)]
        folders = [""]
        links: deque[str] = deque()
        while folders or links:
            if not folders:
                name = links.popleft()
                target = os.path.realpath(path := f"{self.path}/{name}")
                if inputs.is_folder(path):
                    inputs.note_stat(path, os.stat(path))
                    if not any(is_within(target, seen) or is_within(seen, target) for seen in entered):
                        entered.append(target)
                        folders.append(name + "/")
                elif name.endswith(suffix) and (skip == "nothing" or not _is_twin(target, suffix, entered)):
                    yield [name], map(os.stat, [path])
                continue
            prefix = folders.pop()
            with _entries(f"{self.path}/{prefix}") as (entries, stat_of):
                if prefix and skip != "nothing" and any(entry.name == "pyvenv.cfg" for entry in entries):
                    continue
                kept = [entry for entry in entries if prefix + entry.name not in ignored] if ignored else entries
                files, others = [], []
                for entry in kept:
                    if entry.is_file(follow_symlinks=False):
                        files.append(entry)
                    else:
                        others.append(entry)
                for entry in others:
                    if skip != "nothing" and is_clutter(entry.name):
                        continue
                    if entry.is_symlink():
                        links.append(prefix + entry.name)
                    elif entry.is_dir():
                        folders.append(f"{prefix}{entry.name}/")
                if names := [entry.name for entry in files if entry.name.endswith(suffix)]:
                    yield [prefix + name for name in names], map(stat_of, names)


@contextmanager
def _entries(path: str) -> Iterator[tuple[list[os.DirEntry[str]], Callable[[str], os.stat_result]]]:
    """A folder's entries, and a function that stats one by name.

    Going through the folder's descriptor saves resolving the whole path for each file. `DirEntry.stat` is not used,
    because it keeps every result in memory.
    """
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY) if os.scandir in os.supports_fd else None
    try:
        inputs.note_stat(path, os.stat(path if descriptor is None else descriptor))
        with os.scandir(path if descriptor is None else descriptor) as entries:
            prefix = f"{path}/" if descriptor is None else ""
            yield list(entries), lambda name: os.stat(prefix + name, dir_fd=descriptor)
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _encoded(names: list[str], digests: list[str], stamps: "array[int]") -> bytes:
    return len(stamps).to_bytes(8) + stamps.tobytes() + os.fsencode("\0".join(names + digests))


def _decoded(record: bytes | None) -> tuple[list[str], Any, Any]:
    """The names, and the digest and stamp of each."""
    if not record:
        return [], [], array("q")
    count = int.from_bytes(record[:8])
    cells = os.fsdecode(record[8 + 8 * count :]).split("\0")
    return cells[:count], cells[count:], array("q", record[8 : 8 + 8 * count])


def _is_twin(target: str, suffix: Suffix, entered: list[str]) -> bool:
    return target.endswith(suffix) and inputs.exists(target) and any(is_within(target, seen) for seen in entered)


def nearest_name(path: str) -> str:
    """For a path that does not exist: a sentence ending that offers the nearest one that does."""
    folder, name = os.path.split(path)
    return did_you_mean(name, os.listdir(folder)) if os.path.isdir(folder) else ""
