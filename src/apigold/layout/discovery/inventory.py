"""What each .proto file imports and declares, read without a compiler."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from apigold.base.full_names import qualified
from apigold.files import text
from apigold.files.tree import Folder, Tree
from apigold.layout.scanning import scan_imports, scan_package, without_comments, without_strings

_DECLARATION_OR_BRACE = re.compile(rb"\b(message|enum|service|extend)\s+([\w.]+)\s*\{|[{}]")
_NUMBERED = re.compile(rb"(\w+)\s*=\s*(-?\d\w*)\s*(?:\[[^\]]*\]\s*)?;")
_PLACEHOLDER = re.compile(rb"(?m)^\s*package\s[^;=\n]*[{$%<@]")


class Scanned(NamedTuple):
    """`symbols` are what no two files of one schema may share: top-level names, and extension numbers."""

    package: str
    imports: list[str]
    symbols: list[str]
    is_template: bool


def scan(data: bytes) -> Scanned:
    source = without_comments(text.as_plain_utf8(data))
    package = scan_package(source)
    symbols = list(_symbols(without_strings(source), package))
    return Scanned(package, scan_imports(source), symbols, bool(_PLACEHOLDER.search(source)))


def _symbols(code: bytes, package: str) -> Iterator[str]:
    depth, kind, name, start = 0, b"", "", 0
    for token in _DECLARATION_OR_BRACE.finditer(code):
        if token[0] != b"}":
            if depth == 0:
                kind, name, start = token[1], (token[2] or b"").decode(), token.end()
            depth += 1
            continue
        depth -= 1
        if depth or not kind:
            continue
        members = _NUMBERED.findall(code, start, token.start()) if kind in (b"enum", b"extend") else []
        # An enum's values and an extension's fields belong to the scope around them.
        yield from (qualified(package, member.decode()) for member, _ in members)
        if kind != b"extend":
            yield qualified(package, name)
        elif "." in name:
            yield from (f"{number.decode()} of {name.lstrip('.')}" for _, number in members)


class Inventory:
    """Every .proto file below a folder, by its path."""

    def __init__(self, folders: Iterable[str], tree: Tree) -> None:
        self._places: dict[str, tuple[Folder, str]] = {}
        self._scanned: dict[str, Scanned] = {}
        self._by_base_name: dict[str, list[str]] = {}
        self.digests: dict[str, str] = {}
        for folder in map(tree.folder, folders):
            for name, digest in sorted(folder.listing(".proto", "ignored").items()):
                path = folder.disk_path(name)
                self._places[path], self.digests[path] = (folder, name), digest
        for path in self.digests:
            self._by_base_name.setdefault(os.path.basename(path), []).append(path)

    def named_like(self, base_name: str) -> list[str]:
        return self._by_base_name.get(base_name, [])

    def place_of(self, folder: Folder, name: str) -> str:
        """The path of a file that may be none of the listed ones. It can be scanned from now on."""
        path = folder.disk_path(name)
        self._places.setdefault(path, (folder, name))
        return path

    def scanned(self, path: str) -> Scanned:
        if path not in self._scanned:
            folder, name = self._places[path]
            self._scanned[path] = scan(folder.read(name))
        return self._scanned[path]
