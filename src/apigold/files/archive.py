"""Provides the .proto files in a jar, a wheel or a zip file as a folder. Nothing is unpacked to disk."""

import io
import mmap
import os
import zipfile
import zlib
from functools import cached_property

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.files import text
from apigold.files.tree import Folder, Skip, Suffix, Tree, digest_of

SUFFIXES = (".jar", ".aar", ".srcjar", ".whl", ".zip")
_ZIP64_RECORDS_BYTES = 76
READ_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class ArchiveFolder(Folder):
    """The archive is read when a file is first asked for."""

    def __init__(self, path: str, tree: Tree) -> None:
        self.path, self._tree = path, tree

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        return {name: digest_of(data) for name, data in self._files.items() if name.endswith(suffix)}

    def digest(self, name: str) -> str | None:
        return digest_of(self._files[name]) if name in self._files else None

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        return self._files[name]

    def label(self, name: str) -> str:
        return f"{self._tree.label(self.path)}!{name}"

    @cached_property
    def _files(self) -> dict[str, bytes]:
        label, in_place = self._tree.label(self.path), not self._tree.is_git
        try:
            if in_place and not _may_have_protos(self.path):
                return {}
            source = self.path if in_place else io.BytesIO(self._tree.read(self.path, limits.DESCRIPTOR_SET_BYTES))
            with zipfile.ZipFile(source) as archive:
                members = [member for member in archive.infolist() if member.filename.endswith(".proto")]
                expanded = sum(member.file_size for member in members)
                limits.check_size(f"{label}, once expanded", expanded, limits.DESCRIPTOR_SET_BYTES)
                return {
                    member.filename: read_member(archive, member, self.label(member.filename), limits.TEXT_FILE_BYTES)
                    for member in members
                }
        except READ_ERRORS as error:
            start = text.decode(self._tree.read(self.path, limits.DESCRIPTOR_SET_BYTES)[:200]).replace("\0", "")
            raise text.unreadable(label, start, None, f"not a readable archive: {error}") from error


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, label: str, limit: int) -> bytes:
    limits.check_size(label, member.file_size, limit)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile expands others unbounded.
        raise ApigoldError(f"{label}: compressed by a method that wheels and jars do not use")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _may_have_protos(path: str) -> bool:
    """Rule out most of a build's hundreds of jars quickly. A zip file holds its members' names uncompressed."""
    if not os.path.getsize(path) or not zipfile.is_zipfile(path):
        return True  # Opening it reports the damage.
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        # The names are in the directory that precedes the end record, which states the directory's size.
        end = content.rfind(b"PK\x05\x06")
        size = int.from_bytes(content[end + 12 : end + 16], "little") + _ZIP64_RECORDS_BYTES
        return content.find(b".proto", max(end - size, 0)) >= 0
