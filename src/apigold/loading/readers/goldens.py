"""Opens a folder of goldens, or a single golden, as a source."""

import os
import re

from apigold.files import text
from apigold.files.tree import Folder, Tree, digest_of
from apigold.loading.readers.source import Source
from apigold.store import names
from apigold.store.snapshot import Part, Snapshot
from apigold.store.stored_goldens import StoredGoldens


class GoldensFolder(Source):
    @classmethod
    def matches(cls, path: str, is_folder: bool, tree: Tree) -> bool:
        return is_folder and not StoredGoldens(tree.folder(path)).is_empty

    def goldens(self) -> Snapshot:
        return StoredGoldens(self.tree.folder(self.path))


class GoldenFile(Source):
    @classmethod
    def matches(cls, path: str, is_folder: bool, tree: Tree) -> bool:
        return not is_folder and path.endswith(names.SUFFIX)

    def goldens(self) -> Snapshot:
        return _SingleGolden(self.tree.folder(os.path.dirname(self.path)), os.path.basename(self.path))


class _SingleGolden(StoredGoldens):
    """A single golden. It may be a copy with any name, such as `old.pbtxt`, so its content says what it describes."""

    part = Part()

    def __init__(self, folder: Folder, name: str) -> None:
        self._name, data = name, folder.read(name)
        content = text.decode(data)
        found = re.search(r"""path\s*:\s*["']([^"'\n]+)""", content)
        place = names.file_path if re.search(r"\bproto_file\s*[:{<]", content) else names.message_path
        path = place(found[1]) if found else name
        super().__init__(folder, {path: digest_of(data)})
        self.body(path)

    def name_of(self, path: str) -> str:
        return self._name
