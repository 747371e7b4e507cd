"""Reads the working tree of a sparse checkout.

Files that are not checked out are read from git's index, so that they do not look deleted.
"""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from apigold.base import limits
from apigold.files.cache import Cache
from apigold.files.disk import DiskTree
from apigold.files.git.repository import Repository
from apigold.files.tree import Folder, Skip, Suffix, relative, without_clutter


class SparseTree(DiskTree):
    def __init__(self, cache: Cache, repository: Repository) -> None:
        super().__init__(cache, repository)
        self.repository = repository

    def folder(self, path: str) -> Folder:
        prefix = self._name_in_git(path)
        prefix = "" if prefix == "." else f"{prefix}/"
        missing = {name.removeprefix(prefix): blob for name, blob in self._missing.items() if name.startswith(prefix)}
        on_disk = super().folder(path)
        return _SparseFolder(on_disk, missing, prefix, self.repository) if missing else on_disk

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        if found := super().kind(path):
            return found
        if self._name_in_git(path) in self._missing:
            return "file"
        return "folder" if isinstance(self.folder(path), _SparseFolder) else None

    def not_checked_out(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self._name_in_git(path) in self._missing]

    def _name_in_git(self, path: str) -> str:
        return relative(os.path.realpath(path), os.path.realpath(self.repository.top))

    @cached_property
    def _missing(self) -> dict[str, str]:
        """Map the path of each file that is not checked out to its blob id."""
        files, top = self.repository.files_not_checked_out(), self.repository.top
        return {path: blob for path, blob in files.items() if not os.path.exists(os.path.join(top, path))}


class _SparseFolder(Folder):
    def __init__(self, on_disk: Folder, missing: Mapping[str, str], prefix: str, repository: Repository) -> None:
        self.path, self._on_disk, self._missing = on_disk.path, on_disk, missing
        self._prefix, self._repository = prefix, repository

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        missing = {name: blob for name, blob in self._missing.items() if name.endswith(suffix)}
        if skip != "nothing":
            missing = without_clutter(missing, self._missing)
        return missing | self._on_disk.listing(suffix, skip)

    def digest(self, name: str) -> str | None:
        return self._missing.get(name) or self._on_disk.digest(name)

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        if name not in self._missing:
            return self._on_disk.read(name, limit)
        return self._repository.content(self._missing[name], self._prefix + name, self.label(name), limit)
