"""Checksummed records in the user's cache folder. Every failure here is a miss, never an error."""

import contextlib
import hashlib
import os
import zlib
from functools import cache

import platformdirs
from google.protobuf import __version__ as protobuf_version
from grpc_tools.grpc_version import VERSION as protoc_version

from apigold.files.tree import find_top_level

MAX_BYTES = 256 << 20
MAX_RECORDS = 2000


def cache_folder_for(project: str) -> str | None:
    """None if it lies in the project's checkout, where a pull request could plant it."""
    folder, top = platformdirs.user_cache_dir("apigold", appauthor=False), find_top_level(project)
    if top and os.path.join(os.path.realpath(folder), "").startswith(os.path.join(os.path.realpath(top), "")):
        return None
    return folder


class Cache:
    """With no folder, it holds nothing."""

    def __init__(self, folder: str | None, section: str = "") -> None:
        """Each `section` has records of its own."""
        self.folder, self._section = folder, section

    def load(self, key: object) -> bytes | None:
        if self.folder is None:
            return None
        path = os.path.join(self.folder, self._name(key))
        try:
            with open(path, "rb", buffering=0) as file:
                checksum, payload = file.read(4), file.read()
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # Eviction goes by last use.
        return payload if checksum == self._checksum(key, payload) else None

    def save(self, key: object, payload: bytes) -> None:
        if self.folder is None:
            return
        path = os.path.join(self.folder, self._name(key))
        partial = f"{path}.{os.urandom(6).hex()}"
        try:
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            with open(partial, "wb") as file:
                file.write(self._checksum(key, payload))
                file.write(payload)
            os.replace(partial, path)
            _evict(self.folder)
        except OSError:
            with contextlib.suppress(OSError):
                os.remove(partial)

    def forget(self, key: object) -> None:
        if self.folder is not None:
            with contextlib.suppress(OSError):
                os.remove(os.path.join(self.folder, self._name(key)))

    def _name(self, key: object) -> str:
        return hashlib.sha256(f"{_versions()}{self._section}{key!a}".encode()).hexdigest()[:40]

    def _checksum(self, key: object, payload: bytes) -> bytes:
        return zlib.crc32(payload, zlib.crc32(self._name(key).encode())).to_bytes(4)


@cache
def _versions() -> str:
    """Identifies the code that wrote a record. Installs from git share a version number, so timestamps are used."""
    code = sorted(
        (name, os.stat(os.path.join(folder, name)).st_mtime_ns)
        for folder, _, names in os.walk(os.path.dirname(os.path.dirname(__file__)))
        for name in names
        if name.endswith(".py")
    )
    return repr((protobuf_version, protoc_version, code))


def _evict(folder: str) -> None:
    with os.scandir(folder) as entries:
        records = sorted(((e.stat().st_mtime_ns, e.stat().st_size, e.path) for e in entries), reverse=True)
    total = 0
    for count, (_, size, path) in enumerate(records, 1):
        total += size
        if total > MAX_BYTES or count > MAX_RECORDS:
            os.remove(path)
