"""Provides a folder whose files come from a callback instead of the disk."""

from collections.abc import Callable, Mapping

from apigold.base import limits
from apigold.files.tree import Folder, Skip, Suffix


class MemoryFolder(Folder):
    def __init__(self, path: str, digests: Mapping[str, str], content_of: Callable[[str], bytes]) -> None:
        """`digests` maps each file name to a digest, and `content_of` returns the content for a digest."""
        self.path, self._digests, self._content_of = path, digests, content_of

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        return {name: digest for name, digest in self._digests.items() if name.endswith(suffix)}

    def digest(self, name: str) -> str | None:
        return self._digests.get(name)

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        return self._content_of(self._digests[name])
