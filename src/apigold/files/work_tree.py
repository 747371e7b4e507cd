"""The working tree as git sees it: the index, but for the files that `git status` lists. Only those are read."""

import os
from collections.abc import Collection

from apigold.base.errors import ApigoldError
from apigold.files.git import GitEntry, Repository
from apigold.files.git_tree import GitTree
from apigold.files.tree import Folder, Tree


class WorkTree(GitTree):
    def __init__(self, repository: Repository, disk: Tree, differing: Collection[str]) -> None:
        super().__init__(repository, None, "the working tree", disk)
        self._differing = differing

    def entries(self, prefix: str) -> list[GitEntry]:
        differing = {path for path in self._differing if f"{path}/".startswith(f"{prefix}/") or not prefix}
        if not differing:
            return super().entries(prefix)
        top = self.disk.folder(self.repository.top)
        on_disk = [GitEntry("100644", digest, path) for path in differing if (digest := _digest(top, path))]
        return [entry for entry in super().entries(prefix) if entry.path not in differing] + on_disk


def work_tree(repository: Repository, disk: Tree) -> Tree:
    """The disk itself, where the list has something other than plain files."""
    listed = repository.run(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"
    )
    records = listed.split("\0")[:-1]
    for record in records:
        path = os.path.join(repository.top, record[3:])
        is_conflict = "U" in record[:2] or record[:2] in ("AA", "DD")
        if is_conflict or os.path.islink(path) or os.path.isdir(path):
            return disk
    return WorkTree(repository, disk, [record[3:] for record in records if record[1] != " "])


def _digest(top: Folder, path: str) -> str | None:
    try:
        return top.digest(path)
    except ApigoldError:  # It is too large, or unreadable. That matters only if it is needed.
        return "unread"
