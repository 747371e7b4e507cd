"""Reads the descriptors in wheels and jars, in memory and within size limits. Nothing is unpacked to disk."""

import io
import os
import zipfile
from typing import BinaryIO

from apigold.base import limits
from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.files import text
from apigold.files.archive import READ_ERRORS, read_member
from apigold.files.tree import Tree
from apigold.layout.import_path import ImportPath
from apigold.loading.readers import java_class, python_code
from apigold.loading.readers.found_file import FoundFile
from apigold.loading.readers.source import Source
from apigold.project.workspace import Workspace

_NESTED = (".jar", ".war", ".aar")
_SUFFIXES = (".whl", ".zip", ".ear", *_NESTED)
_READERS = {python_code.SUFFIX: python_code.read_generated_python, java_class.SUFFIX: java_class.read_class}


class Archive(Source):
    @classmethod
    def matches(cls, path: str, is_folder: bool, tree: Tree) -> bool:
        return not is_folder and path.endswith(_SUFFIXES)

    def descriptors(self, import_path: ImportPath, workspace: Workspace) -> list[FoundFile]:
        path, tree, label = self.path, self.tree, self.tree.label(self.path)
        in_place = not tree.is_git and os.path.isfile(path)
        with open(path, "rb") if in_place else io.BytesIO(tree.read(path, limits.DESCRIPTOR_SET_BYTES)) as file:
            found = _Unpacker(label).read(file, label, depth=0)
        if not found:
            raise NoSchemaError(f"{label}: no schema found: it has no _pb2.py file, and no class with a descriptor")
        return found


class _Unpacker:
    """Reads an archive and the archives inside it, and limits their total expanded size to stop zip bombs."""

    def __init__(self, label: str) -> None:
        self._label, self._expanded = label, 0

    def read(self, file: BinaryIO, label: str, depth: int) -> list[FoundFile]:
        if depth > limits.ARCHIVE_NESTING:
            raise ApigoldError(f"{label}: archives nest deeper than the limit of {limits.ARCHIVE_NESTING}")
        try:
            with zipfile.ZipFile(file) as archive:
                members = [member for member in archive.infolist() if member.filename.endswith((*_READERS, *_NESTED))]
                self._expanded += sum(member.file_size for member in members)
                limits.check_size(f"{self._label}, once expanded", self._expanded, limits.ARCHIVE_EXPANDED_BYTES)
                return [found for member in members for found in self._member(archive, member, label, depth)]
        except READ_ERRORS as error:
            file.seek(0)
            raise text.unreadable(
                label, text.decode(file.read(200)), None, f"not a readable archive: {error}"
            ) from error

    def _member(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, outer: str, depth: int) -> list[FoundFile]:
        label, is_nested = f"{outer}!{member.filename}", member.filename.endswith(_NESTED)
        data = read_member(archive, member, label, limits.DESCRIPTOR_SET_BYTES if is_nested else limits.TEXT_FILE_BYTES)
        if is_nested:
            return self.read(io.BytesIO(data), label, depth + 1)
        return next(read for suffix, read in _READERS.items() if member.filename.endswith(suffix))(data, label)
