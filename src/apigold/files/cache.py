"""The cache of computed values, kept in the user's cache folder. A failure to use it is a miss and never an error."""

import contextlib
import hashlib
import marshal
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar

from google.protobuf import __version__ as protobuf_version
from grpc_tools.grpc_version import VERSION as protoc_version

from apigold.files.tree import find_top_level, is_within

MAX_BYTES = 256 << 20
MAX_RECORDS = 2000

_Value = TypeVar("_Value")


def cache_folder_for(project: str) -> str | None:
    """Return the cache folder, or None if it lies in the project's checkout, where a pull request could forge it."""
    folder, top = _user_cache_folder(), find_top_level(project)
    if not os.path.isabs(folder):  # The user has no home folder.
        return None
    return None if top and is_within(os.path.realpath(folder), os.path.realpath(top)) else folder


def _user_cache_folder() -> str:
    """Return apigold's folder in the platform's cache. Asking `platformdirs` for it would slow every run."""
    if os.path.isabs(chosen := os.environ.get("XDG_CACHE_HOME", "")):
        return os.path.join(chosen, "apigold")
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local"), "apigold", "Cache")
    return os.path.expanduser("~/Library/Caches/apigold" if sys.platform == "darwin" else "~/.cache/apigold")


class Cache:
    """Stores one value for each key. A cache whose folder is None stores nothing.

    Values are serialised with `marshal`, so they consist of strings, bytes, numbers, tuples, lists, sets and dicts.
    Use `memo`, unless an outdated value is still partly useful: then `load` it, bring it up to date and `save` it.
    """

    def __init__(self, folder: str | None, section: str = "") -> None:
        """Caches with different `section` names share a folder without seeing each other's values."""
        self.folder, self._section = folder, section
        # What this run found in files, by kind of scan and digest. It is kept even if nothing is stored.
        self.scans: dict[str, dict[str, tuple[Any, ...]]] = {}

    def memo(self, key: object, state: object, compute: Callable[[], _Value]) -> _Value:
        """Return the value stored under `key` if it was computed for the same `state`, or else compute and store it.

        The `repr` of `state` must cover everything that the value depends on.
        """
        digest = hashlib.sha256(ascii(state).encode()).digest()
        stored: tuple[bytes, _Value] | None = self.load(key)
        if stored and stored[0] == digest:
            return stored[1]
        value = compute()
        self.save(key, (digest, value))
        return value

    def load(self, key: object) -> Any:
        """Return the value stored under `key`, or None if there is none or its checksum is wrong."""
        if self.folder is None:
            return None
        path = os.path.join(self.folder, self._name(key))
        try:
            with open(path, "rb", buffering=0) as file:
                checksum, payload = file.read(4), file.read()
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # Mark the file as recently used, since the least recently used files are evicted first.
        return marshal.loads(payload) if checksum == self._checksum(key, payload) else None

    def save(self, key: object, value: Any) -> None:
        if self.folder is None:
            return
        path, payload = os.path.join(self.folder, self._name(key)), marshal.dumps(value)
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

    def _name(self, key: object) -> str:
        return hashlib.sha256(f"{_versions()}{self._section}{key!a}".encode()).hexdigest()[:40]

    def _checksum(self, key: object, payload: bytes) -> bytes:
        return zlib.crc32(payload, zlib.crc32(self._name(key).encode())).to_bytes(4)


@cache
def _versions() -> str:
    """Identify the installed code, so that one version of apigold never reads another version's cached values.

    Installs from git share a version number, so the source files' modification times are used instead.
    """
    code = sorted(_source_times(os.path.dirname(os.path.dirname(__file__))))
    versions = sys.getfilesystemencoding(), protobuf_version, protoc_version, code
    return hashlib.sha256(ascii(versions).encode()).hexdigest()


def _source_times(folder: str) -> Iterator[tuple[str, int]]:
    """Yield the name and the modification time of each Python file in the folder and below it."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                yield entry.name, entry.stat().st_mtime_ns
            elif entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
                yield from _source_times(entry.path)


def _evict(folder: str) -> None:
    """Delete the least recently used files until the cache is within its limits."""
    with os.scandir(folder) as entries:
        records = sorted(((e.stat().st_mtime_ns, e.stat().st_size, e.path) for e in entries), reverse=True)
    total = 0
    for count, (_, size, path) in enumerate(records, 1):
        total += size
        if total > MAX_BYTES or count > MAX_RECORDS:
            os.remove(path)
