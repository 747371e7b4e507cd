"""What one run holds open: the cache, git, and somewhere to report progress."""

import os
from collections.abc import Callable

from apigold.base.errors import ApigoldError
from apigold.files.cache import Cache, user_cache_folder
from apigold.files.disk import DiskTree
from apigold.files.git import Repository, find_top_level
from apigold.files.git_tree import GitTree
from apigold.files.tree import Tree, is_within, shown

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
        self.disk = DiskTree(self.cache)
        self._repository = Repository(self.top_level) if self.top_level else None

    @property
    def repository(self) -> Repository:
        if self._repository is None:
            raise ApigoldError(f"this needs git, but {shown(self.project)} is not in a git repository")
        return self._repository

    def git_tree(self, commit: str | None, name: str) -> Tree:
        """A commit, or with None the index."""
        return GitTree(self.repository, commit, name, self.disk)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._repository is not None:
            self._repository.close()
