"""Sorting a repository's .proto files into units: a buf configuration's files, or those below one import root."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from apigold.files.tree import Tree, is_within, relative
from apigold.layout import buf_config, roots
from apigold.layout.buf_config import Module
from apigold.layout.dependencies.dependency import folders_above
from apigold.layout.discovery.inventory import Inventory

_TEST_DATA = re.compile(r"(?:^|/)(?:test[-_]?data|(?:test[-_]?|__)?fixtures(?:__)?|src/\w*[tT]est\w*)/")
_OF_COPIES = re.compile(r"\b(?:gen|generated|dist|build|out|target|export|exported|clients?|sdks?)\b")
_BUILD_ROOT = re.compile(r"(?:^|/)src/\w+/proto(?:buf)?/")  # Maven's and Gradle's.


class Unit(NamedTuple):
    """`source` is its entry in `sources`, and `names` has each file's import name by its path."""

    source: str
    modules: tuple[Module, ...]
    names: dict[str, str]

    @property
    def is_buf(self) -> bool:
        return any(module.named_in for module in self.modules)

    def with_only(self, paths: Iterable[str]) -> "Unit":
        return self._replace(names={path: self.names[path] for path in paths})


def somebody_elses(path: str, scope: str, submodules: Sequence[str], package: str = "") -> str:
    """Why the file is no part of the project's own schema, if its place says so."""
    place = relative(path, scope)
    if "." in package:  # The folders that spell out its package are no sign of anything.
        place = place.replace(package.replace(".", "/") + "/", "")
    if any(is_within(path, folder) and not is_within(scope, folder) for folder in submodules):
        return "in a submodule"
    if roots.is_vendored(posixpath.dirname(place)):
        return "vendored"
    return "test data" if _TEST_DATA.search(place) else ""


def unit_of(source: str, paths: Iterable[str], tree: Tree) -> Unit:
    """With those of the files that the source holds."""
    modules = tuple(buf_config.modules_in(source, tree))
    deepest_last = sorted(modules, key=lambda module: len(module.root))
    names = {path: relative(path, module.root) for path in paths for module in deepest_last if module.holds(path)}
    return Unit(source, modules, names)


def buf_units(scope: str, paths: Collection[str], tree: Tree) -> list[Unit]:
    """Outer configurations come first, and take the modules that they list."""
    folder = tree.folder(scope)
    units: list[Unit] = []
    rest = set(paths)
    for name in folders_above(relative(path, scope) for path in paths):
        source = folder.disk_path(name)
        is_configured = any(folder.digest(posixpath.join(name, file)) for file in buf_config.FILE_NAMES)
        if is_configured and (unit := unit_of(source, sorted(rest), tree)).names:
            units.append(unit)
            rest -= unit.names.keys()
    return units


def inferred_units(scope: str, paths: Collection[str], inventory: Inventory) -> list[Unit]:
    places = {relative(path, scope): path for path in paths}
    headers = {place: roots.Header(*inventory.scanned(path)[:2]) for place, path in places.items()}
    conventional = {place[: found.end()] for place in places if (found := _BUILD_ROOT.search(place))}
    found_roots = roots.stable_roots(headers, conventional | _roots_of_namesakes(headers))
    units: dict[str, Unit] = {}
    for place, path in places.items():
        root = roots.root_of(place, found_roots) or ""
        source = os.path.normpath(os.path.join(scope, root))
        units.setdefault(root, Unit(source, (Module(source),), {})).names[path] = place.removeprefix(root)
    return list(units.values())


def with_more_files(units: Sequence[Unit], scope: str, paths: Collection[str], inventory: Inventory) -> list[Unit]:
    """Add files without renaming any: each joins the unit whose root holds it, or else gets a root of its own."""
    extended = [unit._replace(names=dict(unit.names)) for unit in units]
    modules = [(module, unit) for unit in extended for module in unit.modules]
    rest = []
    for path in paths:
        if holders := [(module.root, unit) for module, unit in modules if module.holds(path)]:
            root, unit = max(holders, key=lambda holder: len(holder[0]))
            unit.names[path] = relative(path, root)
        else:
            rest.append(path)
    return extended + inferred_units(scope, rest, inventory)


def _roots_of_namesakes(headers: Mapping[str, roots.Header]) -> set[str]:
    """Where services each have a `common.proto`, each means its own: that of its package, else the outermost."""
    counts = Counter(map(posixpath.basename, headers))
    found = set()
    for place, header in headers.items():
        for name in (name for name in header.imports if counts[posixpath.basename(name)] > 1):
            above = [f"{folder}/" if folder else "" for folder in folders_above([place])]
            holders = [root for root in above if root + name in headers and root + name != place]
            if holders:
                found.add(max(holders, key=lambda root: headers[root + name].package == header.package))
    return found


def copied_folders(paths: Iterable[str], preferred: Collection[str], inventory: Inventory) -> dict[str, str]:
    """The original of each file in a folder that has nothing but copies. Originals are `preferred` files if any are."""
    by_folder: dict[str, list[str]] = {}
    for path in paths:
        by_folder.setdefault(os.path.dirname(path), []).append(path)

    def likeness_to_a_copy(folder: str) -> tuple[bool, int, int, int]:
        files = by_folder[folder]
        return files[0] not in preferred, len(_OF_COPIES.findall(folder)), -len(files), folder.count(os.sep)

    originals: dict[str, str] = {}
    copies: dict[str, str] = {}
    for folder in sorted(by_folder, key=likeness_to_a_copy):
        digests = {path: inventory.digests[path] for path in by_folder[folder]}
        if all(digest in originals for digest in digests.values()):
            copies |= {path: originals[digest] for path, digest in digests.items()}
        for path, digest in digests.items():
            originals.setdefault(digest, path)
    return copies
