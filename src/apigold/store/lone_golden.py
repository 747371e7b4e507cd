"""One golden, named as a source."""

import re

from apigold.files import text
from apigold.files.tree import Folder, digest_of
from apigold.store import names
from apigold.store.snapshot import StoredGoldens


class LoneGolden(StoredGoldens):
    """People copy a golden to `old.pbtxt`, so here the content says what it describes, not the file name."""

    partial = True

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
