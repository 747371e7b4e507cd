"""Find the .proto files that come with apigold and with the Python packages installed beside it."""

import os
import sys

import grpc_tools

from apigold.base import limits
from apigold.files.cache import Cache
from apigold.files.disk import DiskFolder
from apigold.files.tree import Folder, relative
from apigold.layout.dependencies.dependency import Dependency

_ORIGIN = "the Python package"
# googleapis-common-protos has this file under another name, to keep it apart from a Python module.
_SHIPPED_AS = {"google/longrunning/operations.proto": "google/longrunning/operations_proto.proto"}


class _Packages(DiskFolder):
    """A site-packages folder, in which a file that ships under another name is found by its import name."""

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        return super().read(self._shipped(name), limit)

    def disk_path(self, name: str) -> str:
        return super().disk_path(self._shipped(name))

    def _shipped(self, name: str) -> str:
        return name if os.path.isfile(os.path.join(self.path, name)) else _SHIPPED_AS.get(name, name)


def well_known_files() -> Folder:
    return DiskFolder(os.path.join(os.path.dirname(grpc_tools.__file__), "_proto"), Cache(None))


def package_folders() -> list[Folder]:
    # The rest of sys.path is skipped, because it depends on whether apigold was started with `python -m`.
    paths = [path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages")]
    return [_Packages(path, Cache(None)) for path in paths]


def package_holding(folder: Folder, name: str) -> Dependency:
    """Identify the Python package that installed a file, for the last line of its pin."""
    from importlib import metadata

    entry = relative(folder.disk_path(name), folder.path) + ","
    for package in metadata.distributions(path=[folder.path]):
        if f"\n{entry}" in f"\n{package.read_text('RECORD')}":
            return Dependency(f"{_ORIGIN} {package.name}", package.version)
    return Dependency(_ORIGIN)


def is_package(origin: str) -> bool:
    return origin.startswith(_ORIGIN)
