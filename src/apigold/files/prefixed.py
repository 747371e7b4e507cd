"""Provides a view of a folder in which every file name starts with a prefix, as with protoc's `-I PREFIX=DIR`."""

from apigold.base import limits
from apigold.files.tree import Folder, Skip, Suffix


class PrefixedFolder(Folder):
    def __init__(self, prefix: str, folder: Folder) -> None:
        self.path, self._prefix, self._folder = folder.path, f"{prefix}/", folder

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        return {self._prefix + name: digest for name, digest in self._folder.listing(suffix, skip).items()}

    def digest(self, name: str) -> str | None:
        return self._folder.digest(name.removeprefix(self._prefix)) if name.startswith(self._prefix) else None

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        return self._folder.read(name.removeprefix(self._prefix), limit)

    def disk_path(self, name: str) -> str:
        return self._folder.disk_path(name.removeprefix(self._prefix))

    def label(self, name: str) -> str:
        return self._folder.label(name.removeprefix(self._prefix))


def under_prefix(prefix: str, folder: Folder) -> Folder:
    return PrefixedFolder(prefix, folder) if prefix else folder
