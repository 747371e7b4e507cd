"""Opens a folder of .proto files, or a single one, as a source."""

import os

from apigold.files.tree import Tree
from apigold.loading.readers.source import Source


class ProtoFolder(Source):
    @classmethod
    def matches(cls, path: str, is_folder: bool, tree: Tree) -> bool:
        return is_folder and tree.folder(path).has_any(".proto")

    def proto_folders(self) -> list[str]:
        return [self.path]


class ProtoFile(Source):
    is_part = True

    @classmethod
    def matches(cls, path: str, is_folder: bool, tree: Tree) -> bool:
        return not is_folder and os.path.isabs(path) and path.endswith(".proto")

    def proto_files(self) -> list[str]:
        return [self.path]
