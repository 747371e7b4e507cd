"""What every kind of source has in common."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from apigold.files.tree import Tree
from apigold.layout.import_path import ImportPath
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Snapshot

if TYPE_CHECKING:
    from apigold.loading.descriptor_schema import FoundFile


class Source(ABC):
    """One SOURCE. It holds .proto files, descriptors or goldens, and overrides the method for what it holds."""

    # Whether it names single files, so that what it lacks was not removed.
    is_part = False

    def __init__(self, path: str, tree: Tree) -> None:
        self.path, self.tree = path, tree

    @classmethod
    @abstractmethod
    def matches(cls, path: str, is_folder: bool, tree: Tree) -> bool:
        """Whether the path looks like this kind. It exists, or else is no path at all: `-` or `py:MODULE`."""

    def proto_folders(self) -> list[str]:
        return []

    def proto_files(self) -> list[str]:
        return []

    def descriptors(self, import_path: ImportPath, workspace: Workspace) -> "list[FoundFile]":
        return []

    def goldens(self) -> Snapshot | None:
        return None
