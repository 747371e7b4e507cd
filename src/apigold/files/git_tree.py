"""A commit or the index, read as folders. What git does not hold (submodules, ignored files) comes from disk."""

import contextlib
import os
import posixpath
from functools import cached_property
from typing import Literal

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.files.git import Repository
from apigold.files.tree import Folder, Skip, Suffix, Tree, digest_of, is_clutter, is_within, relative

_LINK, _SUBMODULE = "120000", "160000"


class GitTree(Tree):
    is_git = True

    def __init__(self, repository: Repository, commit: str | None, name: str, disk: Tree) -> None:
        """`commit` None is the index; `name` is what errors call this tree."""
        self.repository, self.commit, self.name, self.disk = repository, commit, name, disk
        self.is_commit = commit is not None
        self._folders: dict[str, Folder] = {}

    def folder(self, path: str) -> Folder:
        if path not in self._folders:
            prefix = self.name_in_git(path)
            self._folders[path] = self.disk.folder(path) if prefix is None else _GitFolder(self, path, prefix)
        return self._folders[path]

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        name = self.name_in_git(path)
        if name is None:
            return self.disk.kind(path)
        found = self.repository.ask("cat-file", "-t", f"{self.commit or ':0'}:{name}") if name else None
        if found == "blob\n":
            return "file"
        if found == "tree\n" or not name or any(self.repository.entries(self.commit, name)):
            return "folder"
        return None

    def holds(self, path: str) -> bool:
        return self.name_in_git(path) is not None

    def name_in_git(self, path: str) -> str | None:
        """None for a path that belongs to no commit of this repository."""
        real, top = os.path.realpath(path), os.path.realpath(self.repository.top)
        if not is_within(real, top):
            return None
        folder = real
        while folder != top:
            if os.path.exists(os.path.join(folder, ".git")):
                return None
            folder = os.path.dirname(folder)
        return "" if real == top else relative(real, top)


class _GitFolder(Folder):
    def __init__(self, tree: GitTree, path: str, prefix: str) -> None:
        self.path = path
        self._tree, self._prefix = tree, prefix
        self._on_disk = tree.disk.folder(path)

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        return self._listing(suffix, skip, [os.path.realpath(self.path)])

    def _listing(self, suffix: Suffix, skip: Skip, entered: list[str]) -> dict[str, str]:
        """As on disk, a link only leads where the walk has not been."""
        blobs, mounts = self._contents
        found = {name: blob for name, blob in blobs.items() if name.endswith(suffix)}
        for name, target in mounts.items():
            is_seen = any(is_within(target, seen) or is_within(seen, target) for seen in entered)
            if is_seen and self._tree.holds(target):
                continue
            if self._tree.kind(target) == "folder":
                entered.append(target)
                inner = self._tree.folder(target)
                below = (
                    inner._listing(suffix, skip, entered)
                    if isinstance(inner, _GitFolder)
                    else inner.listing(suffix, skip)
                )
                found |= {f"{name}/{path}": digest for path, digest in below.items()}
            elif name.endswith(suffix) and (digest := self.digest(name)):
                found[name] = digest
        if skip == "nothing":
            return found
        virtualenvs = tuple(name.removesuffix("pyvenv.cfg") for name in blobs if name.endswith("/pyvenv.cfg"))
        return {
            name: digest
            for name, digest in found.items()
            if not name.startswith(virtualenvs) and not any(map(is_clutter, name.split("/")[:-1]))
        }

    def digest(self, name: str) -> str | None:
        if blob := self._contents[0].get(name):
            return blob
        if mounted := self._mounted(name):
            return mounted[0].digest(mounted[1])
        digest = self._on_disk.digest(name)
        ignored = digest and self._tree.repository.ask("check-ignore", "--", "./" + posixpath.join(self._prefix, name))
        return digest if ignored else None

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        blob = self._contents[0].get(name)
        if blob is None:
            folder, inner = self._mounted(name) or (self._on_disk, name)
            return folder.read(inner, limit)
        with contextlib.suppress(ApigoldError):
            if digest_of(data := self._on_disk.read(name, limit)) == blob:
                return data
        return self._tree.repository.blob(blob, self.label(name), limit)

    def label(self, name: str) -> str:
        return f"{self._tree.name}:{super().label(name)}" if self._tree.is_commit else super().label(name)

    @cached_property
    def _contents(self) -> tuple[dict[str, str], dict[str, str]]:
        """The blob of each file, and where each link and submodule leads."""
        blobs, mounts = {}, {}
        start = len(self._prefix) + 1 if self._prefix else 0
        for mode, blob, path in self._tree.repository.entries(self._tree.commit, self._prefix):
            name = path[start:]
            if mode == _LINK:
                link = os.fsdecode(self._tree.repository.blob(blob, path))
                mounts[name] = os.path.realpath(os.path.join(self._tree.repository.top, posixpath.dirname(path), link))
            elif mode != _SUBMODULE:
                blobs[name] = blob
            elif os.path.exists(os.path.join(self.path, name, ".git")):
                mounts[name] = self.disk_path(name)
        return blobs, mounts

    def _mounted(self, name: str) -> tuple[Folder, str] | None:
        for mount, target in self._contents[1].items():
            if name == mount and not os.path.islink(target):
                return self._tree.folder(os.path.dirname(target)), os.path.basename(target)
            if name.startswith(mount + "/"):
                return self._tree.folder(target), name[len(mount) + 1 :]
        return None
