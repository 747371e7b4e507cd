"""Wheels and jars, read in place and within limits. Nothing is unpacked to disk."""

import io
import os
import zipfile
import zlib

from apigold.base import limits
from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.files import text
from apigold.files.tree import Tree
from apigold.project.workspace import Workspace
from apigold.sources.descriptor_schema import FoundFile
from apigold.sources.layout.import_path import ImportPath
from apigold.sources.readers import java_class, python_code
from apigold.sources.readers.source import Source

_SUFFIXES = (".whl", ".jar", ".zip")
_READERS = {python_code.SUFFIX: python_code.read_generated_python, java_class.SUFFIX: java_class.read_class}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class Archive(Source):
    @classmethod
    def matches(cls, path: str, is_folder: bool, tree: Tree) -> bool:
        return not is_folder and path.endswith(_SUFFIXES)

    def descriptors(self, import_path: ImportPath, workspace: Workspace) -> list[FoundFile]:
        return _read_archive(self.path, self.tree)


def _read_archive(path: str, tree: Tree) -> list[FoundFile]:
    label = tree.label(path)
    in_place = not tree.is_git and os.path.isfile(path)
    found: list[FoundFile] = []
    with open(path, "rb") if in_place else io.BytesIO(tree.read(path, limits.DESCRIPTOR_SET_BYTES)) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = [member for member in archive.infolist() if member.filename.endswith(tuple(_READERS))]
                total = sum(member.file_size for member in members)
                limits.check_size(f"{label}, once expanded", total, limits.ARCHIVE_EXPANDED_BYTES)
                for member in members:
                    found += _read_member(archive, member, f"{label}!{member.filename}")
        except _DAMAGE as error:
            file.seek(0)
            raise text.unreadable(
                label, text.decode(file.read(200)), None, f"not a readable archive: {error}"
            ) from error
    if not found:
        raise NoSchemaError(f"{label}: no schema found: it has no _pb2.py file, and no class with a descriptor")
    return found


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, label: str) -> list[FoundFile]:
    limits.check_size(label, member.file_size, limits.TEXT_FILE_BYTES)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile expands others unbounded.
        raise ApigoldError(f"{label}: compressed by a method that wheels and jars do not use")
    with archive.open(member) as file:
        data = file.read(member.file_size + 1)
    return next(read for suffix, read in _READERS.items() if member.filename.endswith(suffix))(data, label)
