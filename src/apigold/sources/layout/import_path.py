"""Finding the file that an import names."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import grpc_tools

from apigold.base.text_tree import unescape
from apigold.files.tree import Folder, Tree, is_plain_relative

_GAP = rb"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/)){0,2000}\*/){0,2000}"
_STRING = rb"""(?:"[^"\n]*"|'[^'\n]*')"""
_IMPORT = rb"import%b(?:(?:public|weak|option)%b)?((?:%b%b)+);" % (_GAP, _GAP, _STRING, _GAP)


def scan_imports(source: bytes) -> list[str]:
    """A guess that errs on the side of too many (a commented-out import counts); protoc has the last word."""
    names = [
        b"".join(part[1:-1] for part in re.findall(_STRING, strings)).decode("utf-8", "replace")
        for strings in re.findall(_IMPORT, source)
    ]
    return list(map(unescape, names))


def scan_package(source: bytes) -> str:
    found = re.search(rb"(?m)(?:^|;)[ \t]*package\s+([\w.]+)\s*;", source)
    return found[1].decode() if found else ""


class ImportPath:
    """The schema's own files, then the roots in order, then well-known types, then installed packages."""

    def __init__(
        self,
        roots: Sequence[Folder],
        disk: Tree,
        own: Mapping[str, Folder],
        hint: str = "",
        options_files: Mapping[str, Folder] | None = None,
    ) -> None:
        """`options_files` are nanopb's, beside the schema's own files."""
        self.roots, self.hint, self.options_files = roots, hint, options_files or {}
        self._disk, self._own = disk, own
        self._found: dict[str, tuple[Folder, str] | None] = {}

    def overlaid(self, folder: Folder, names: Iterable[str]) -> "ImportPath":
        return ImportPath(
            self.roots, self._disk, {**self._own, **dict.fromkeys(names, folder)}, self.hint, self.options_files
        )

    def folder_of(self, name: str) -> Folder | None:
        if name in self._own:
            return self._own[name]
        found = self._find(name)
        return found[0] if found else None

    def digest(self, name: str) -> str | None:
        found = self._find(name)
        return found[1] if found else None

    def label(self, name: str) -> str:
        folder = self.folder_of(name)
        return folder.label(name) if folder else name

    def _find(self, name: str) -> tuple[Folder, str] | None:
        if name not in self._found:
            folders = self._folders() if is_plain_relative(name) else ()
            self._found[name] = next(((f, digest) for f in folders if (digest := f.digest(name))), None)
        return self._found[name]

    def _folders(self) -> Iterator[Folder]:
        yield from self.roots
        yield from self._installed

    @cached_property
    def _installed(self) -> list[Folder]:
        bundled = os.path.join(os.path.dirname(grpc_tools.__file__), "_proto")
        # Not all of sys.path: `python -m` puts the current folder there, and the script does not.
        packages = [path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages")]
        return [self._disk.folder(path) for path in (bundled, *packages)]
