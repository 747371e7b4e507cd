"""What one run holds open: the cache, git, and somewhere to report progress."""

import os
import shlex
from collections.abc import Callable
from functools import cached_property

from apigold.base.errors import ApigoldError
from apigold.files.cache import Cache, user_cache_folder
from apigold.files.disk import DiskTree
from apigold.files.git import Repository, find_top_level
from apigold.files.git_tree import GitTree
from apigold.files.sparse import SparseTree, is_sparse
from apigold.files.tree import is_within, shown
from apigold.project.refs import Refs

Progress = Callable[[str, int, int], None]  # What is being done, how much is done, of how much (0: unknown).


class Workspace:
    def __init__(self, project: str, use_cache: bool, progress: Progress | None = None) -> None:
        self.project = project
        self.top_level = find_top_level(project)
        self.progress: Progress = progress or (lambda task, done, total: None)
        folder = user_cache_folder()
        # A pull request could plant a cache that lies in the checkout.
        in_checkout = self.top_level and is_within(os.path.realpath(folder), os.path.realpath(self.top_level))
        self.cache = Cache(folder if use_cache and not in_checkout else None)
        self._repository = Repository(self.top_level) if self.top_level else None
        self.disk = DiskTree(self.cache)
        if self._repository and is_sparse(self._repository.top):
            self.disk = SparseTree(self.cache, self._repository)
        self.git_trees: dict[tuple[str | None, str], GitTree] = {}

    @property
    def repository(self) -> Repository:
        if self._repository is None:
            raise ApigoldError(f"this needs git, but {shown(self.project)} is not in a git repository")
        return self._repository

    @cached_property
    def refs(self) -> Refs:
        return Refs(self.repository)

    def git_tree(self, commit: str | None, name: str) -> GitTree:
        """A commit, or with None the index."""
        if (commit, name) not in self.git_trees:
            self.git_trees[commit, name] = GitTree(self.repository, commit, name, self.disk)
        return self.git_trees[commit, name]

    @cached_property
    def submodules(self) -> list[str]:
        """Their folders."""
        if not self.top_level or not os.path.isfile(os.path.join(self.top_level, ".gitmodules")):
            return []
        listed = self.repository.ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$") or ""
        paths = [record.partition("\n")[2] for record in listed.split("\0")[:-1]]
        return [os.path.normpath(os.path.join(self.top_level, path)) for path in paths]

    def empty_submodules(self) -> list[str]:
        """The folders of the submodules that are not checked out."""
        return [folder for folder in self.submodules if os.path.isdir(folder) and not os.listdir(folder)]

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._repository is not None:
            self._repository.close()


def submodule_error(folder: str) -> ApigoldError:
    command = shlex.join(["git", "submodule", "update", "--init", shown(folder)])
    return ApigoldError(
        f"{shown(folder)}: this submodule is not checked out, so its files cannot be judged. Run: {command}"
    )
