"""Inferring import roots from what .proto files import and the packages they declare."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from apigold.files import text
from apigold.files.cache import Cache
from apigold.files.tree import Folder
from apigold.layout.scanning import scan_imports, scan_package

_VENDOR_FOLDERS = {"third_party", "third-party", "thirdparty", "3rdparty", "vendor", "vendored", "deps", "imported"}


class Header(NamedTuple):
    package: str
    imports: list[str]


def header_of(data: bytes) -> Header:
    source = text.as_plain_utf8(data)
    return Header(scan_package(source), scan_imports(source))


def read_headers(folder: Folder, digests: Mapping[str, str], cache: Cache) -> dict[str, Header]:
    key = ("headers", folder.path)
    known = cache.load(key) or {}
    by_digest = {
        digest: Header(*known[digest]) if digest in known else header_of(folder.read(name))
        for name, digest in digests.items()
    }
    if by_digest.keys() - known.keys():
        cache.save(key, {digest: tuple(header) for digest, header in by_digest.items()})
    return {name: by_digest[digest] for name, digest in digests.items()}


def infer_roots(headers: Mapping[str, Header], known: Iterable[str] = ()) -> list[str]:
    """Each root as a prefix of the files' paths: empty, or ending in a slash. A file is in its deepest root."""
    by_base_name: dict[str, list[str]] = {}
    for path in headers:
        by_base_name.setdefault(posixpath.basename(path), []).append(path)
    importers: dict[str, str] = {}
    for path, header in sorted(headers.items(), reverse=True):
        importers.update(dict.fromkeys(header.imports, path))
    votes: Counter[str] = Counter()
    for name, importer in importers.items():
        paths = by_base_name.get(posixpath.basename(name), ())
        roots = [path.removesuffix(name) for path in paths if f"/{path}".endswith(f"/{name}") and path != importer]
        if roots:
            votes[max(roots, key=lambda root: (importer.startswith(root), -len(root), root))] += 1

    found = {*votes, *known}
    homeless = [path for path in headers if root_of(path, found) is None]
    found.update(root for path in homeless if (root := _root_by_package(path, headers[path].package)) is not None)
    if homeless := [path for path in homeless if root_of(path, found) is None]:
        common = posixpath.commonpath([posixpath.dirname(path) for path in homeless])
        found.add(f"{common}/" if common else "")
    return sorted(found)


def root_of(path: str, roots: Iterable[str]) -> str | None:
    return max((root for root in roots if path.startswith(root)), key=len, default=None)


def is_vendored(root: str) -> bool:
    return not _VENDOR_FOLDERS.isdisjoint(root.split("/"))


def _root_by_package(path: str, package: str) -> str | None:
    tail = f"{package.replace('.', '/')}/{posixpath.basename(path)}"
    return path.removesuffix(tail) if package and f"/{path}".endswith(f"/{tail}") else None
