"""The base class of every kind of source."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from apigold.files.tree import Tree
from apigold.layout.import_path import ImportPath
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Snapshot

if TYPE_CHECKING:
    from apigold.loading.readers.found_file import FoundFile


class Source(ABC):
    """A place to read a schema from. A subclass overrides the method for .proto files, descriptors or goldens."""

    # True if the source is a single file, so that the files that it lacks do not count as removed.
    is_part = False

    def __init__(self, path: str, tree: Tree) -> None:
        self.path, self.tree = path, tree

    @classmethod
    @abstractmethod
    def matches(cls, path: str, is_folder: bool, tree: Tree) -> bool:
        """Return whether this is the right kind of source for `path`, which is an existing path, `-` or `py:MODULE`."""

    def proto_folders(self) -> list[str]:
        return []

    def proto_files(self) -> list[str]:
        return []

    def descriptors(self, import_path: ImportPath, workspace: Workspace) -> "list[FoundFile]":
        return []

    def goldens(self) -> Snapshot | None:
        return None
