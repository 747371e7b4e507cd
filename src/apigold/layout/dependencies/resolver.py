"""Resolve an import that the project does not hold: from its pin, a dependency, or an installed Python package."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from apigold.base import limits
from apigold.base.errors import CompileFailedError
from apigold.files import text
from apigold.files.tree import Folder, Skip, Suffix, Tree, digest_of, is_empty_folder, is_within
from apigold.layout.dependencies import installed
from apigold.layout.dependencies.candidates import Candidates, changed_origin, pinned_version
from apigold.layout.dependencies.checkouts import origin_of_import_path
from apigold.layout.dependencies.dependency import Dependency
from apigold.project.settings import SchemaSettings
from apigold.project.workspace import Workspace
from apigold.store import names, pins
from apigold.store.pins import Pin


class _Found(NamedTuple):
    folder: Folder
    origin: Dependency | None = None  # None for an installed package.
    pin: Pin | None = None
    version: str = ""  # The version to write into a new pin.
    caveat: str = ""  # What the report should say because the version could not be confirmed.


class Dependencies(Folder):
    """Presents all of a project's dependencies as one folder, in which files have their import names."""

    def __init__(
        self, own_files: Callable[[], Iterable[str]], tree: Tree, wanted: SchemaSettings, workspace: Workspace
    ) -> None:
        """`own_files` gives the paths of the schema's files, above which the build files lie."""
        self.path = os.path.join(wanted.goldens_folder, names.PINS)
        self._tree, self._wanted, self._workspace = tree, wanted, workspace
        self._candidates = Candidates(own_files, tree, workspace)
        self._found: dict[str, _Found | None] = {}
        self._well_known, self._packages = installed.well_known_files(), installed.package_folders()

    def listing(self, suffix: Suffix, skip: Skip) -> dict[str, str]:
        return {}

    def digest(self, name: str) -> str | None:
        return digest_of(self.read(name)) if self._find(name) else None

    def read(self, name: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        found = self._find(name)
        assert found
        return found.pin.source if found.pin else found.folder.read(name, limit)

    def disk_path(self, name: str) -> str:
        found = self._find(name)
        assert found
        return found.folder.disk_path(pins.path_of(name) if found.pin else name)

    def notes(self) -> tuple[str, ...]:
        """Say which of the imports found so far rest on a version that could not be confirmed."""
        return tuple(sorted({found.caveat for found in self._found.values() if found and found.caveat}))

    def is_declared(self, name: str) -> bool:
        """Tell whether a dependency that a build file names has this file on this machine."""
        return self._first_holder(self._candidates.for_import(name), name) is not None

    def is_promised(self, name: str) -> bool:
        """Tell whether the import's name starts with that of a dependency, whether or not it has been fetched."""
        return any(each.command and each.has_prefix_of(name) for each in self._candidates.declared(name))

    def commands_for(self, name: str) -> list[str]:
        """List the commands that could fetch a missing import."""
        declared = self._candidates.declared(name)
        absent = [dependency for dependency in declared if dependency.command and not dependency.roots]
        holders = [dependency for dependency in absent if dependency.has_prefix_of(name)]
        if holders:
            return [holders[0].command]
        commands = [dependency.command for dependency in absent if not dependency.prefix]
        commands += [
            origin.command
            for path, origin in self._import_path_origins.items()
            if origin.command and any(is_within(path, folder) for folder in self._workspace.empty_submodules())
        ]
        # Any package might hold this import, so suggest a package manager only if it has fetched nothing yet.
        for named_in in sorted({dependency.named_in for dependency in absent if dependency.prefix}):
            siblings = [dependency for dependency in declared if dependency.named_in == named_in]
            if not any(dependency.roots for dependency in siblings):
                commands.append(siblings[0].command.replace(f" {siblings[0].name}", ""))
        return list(dict.fromkeys(commands))

    def pins_of(self, imported: Mapping[str, Folder]) -> dict[str, Pin]:
        """Return the pins that the imported files need. `imported` maps each to the folder in which it was found."""
        origins = {name: self._origin(name, folder) for name, folder in imported.items()}
        is_pinning = self._is_pinning or any(origin and origin.named_in for origin in origins.values())
        found = {}
        for name, folder in imported.items():
            place = self._find(name) if folder is self else None
            origin = origins[name]
            if place and place.pin:
                found[name] = place.pin
            elif is_pinning and place and place.folder in self._packages:
                package = installed.package_holding(place.folder, name)
                found[name] = Pin(package.name, package.version, text.as_plain_utf8(folder.read(name)))
            elif is_pinning and origin and not origin.is_in_repository:
                version = place.version if place else origin.version
                found[name] = Pin(origin.name, version, text.as_plain_utf8(folder.read(name)))
        return found

    @cached_property
    def has_pins(self) -> bool:
        return any(tree.kind(self.path.rstrip("/")) for tree in self._trees_with_pins)

    @property
    def _trees_with_pins(self) -> list[Tree]:
        """List where to look for pins. A commit from before a pin was made uses the pin of the files being checked."""
        return [self._tree, self._workspace.tree] if self._tree.is_commit else [self._tree]

    @property
    def _is_pinning(self) -> bool:
        return self._wanted.pins_everything or self.has_pins

    def _origin(self, name: str, folder: Folder) -> Dependency | None:
        if folder is self:
            found = self._find(name)
            return found.origin if found else None
        return self._import_path_origins.get(folder.path) if self._is_pinning else None

    def _find(self, name: str) -> _Found | None:
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def _search(self, name: str) -> _Found | None:
        if self._well_known.digest(name):
            return _Found(self._well_known)
        if pinned := self._pinned(name):
            return self._unless_outdated(pinned, name)
        in_package = next((_Found(folder) for folder in self._packages if folder.digest(name)), None)
        return self._first_holder(self._candidates.for_import(name), name) or in_package

    def _pinned(self, name: str) -> _Found | None:
        for tree in self._trees_with_pins if self.has_pins else ():
            goldens = tree.folder(self._wanted.goldens_folder)
            if pin := pins.read_pin(goldens, name):
                return _Found(goldens, pin=pin)
        return None

    def _unless_outdated(self, pinned: _Found, name: str) -> _Found | None:
        """Use the pin if the build files still name its version, and otherwise the files that they name now."""
        pin = pinned.pin
        assert pin
        candidates = self._candidates.for_import(name, pin.origin)
        if installed.is_package(pin.origin):
            return self._instead_of_python_package(pinned, candidates, name)
        origins = [each for each in (*candidates, *self._import_path_origins.values()) if each.name == pin.origin]
        if not origins:  # An old commit that uses the working tree's pin may have had no such dependency.
            return self._first_holder(candidates, name) or (pinned if self._tree.is_commit else None)
        version, origin = pinned_version(origins), changed_origin(origins, pin.version)
        is_same_version = version == pin.version
        has_files = bool(origin.roots) or self._is_checked_out(origin)
        # Downloaded files say nothing about an old commit, and with several versions the pin records the one chosen.
        prefers_files = (
            origin.is_editable and not _conflict(origins) and (origin.is_in_repository or not self._tree.is_commit)
        )
        if has_files and (prefers_files or not is_same_version):
            found = self._first_holder([origin, *(each for each in candidates if each.name != origin.name)], name)
            return (
                found._replace(version=version, caveat=_conflict(origins))
                if found and found.origin is origin
                else found
            )
        if is_same_version:
            return pinned._replace(caveat=_conflict(origins) if origin.is_locked else _unconfirmed(origin))
        if not origin.command:
            raise CompileFailedError(
                f"{name} is pinned at {pin.version}, but {origin.name} now comes from a folder that is absent here. "
                "Put the folder in place, then run `apigold --update`"
            )
        raise CompileFailedError(
            f"{self._tree.label(origin.named_in)}: {origin.name} is now at {origin.version or 'no locked version'}, "
            f"but {name} is pinned at {pin.version}, and the new files are not on this machine. "
            f"Run `{origin.command}`, then `apigold --update`"
        )

    def _instead_of_python_package(self, pinned: _Found, candidates: Sequence[Dependency], name: str) -> _Found:
        """Installed Python packages differ between machines, so only a dependency with a version replaces their pin."""
        if found := self._first_holder([each._replace(likely_roots=()) for each in candidates if each.version], name):
            return found
        for each in self._candidates.declared(name):
            if each.version and not each.roots and (not each.prefix or each.has_prefix_of(name)):
                return pinned._replace(
                    caveat=f"{each.name} is not on this machine, so pins from Python packages stand in for any of its "
                    f"files, and its upgrades are not judged. Run `{each.command}`, then `apigold --update`"
                )
        return pinned

    def _is_checked_out(self, origin: Dependency) -> bool:
        folders = [path for path, each in self._import_path_origins.items() if each is origin]
        return not self._tree.is_commit and any(os.path.isdir(p) and not is_empty_folder(p) for p in folders)

    def _first_holder(self, dependencies: Sequence[Dependency], name: str) -> _Found | None:
        places = [(folder, dependency) for dependency in dependencies for folder in dependency.roots]
        places += [(folder, dependency) for dependency in dependencies for folder in dependency.likely_roots]
        for folder, dependency in places:
            if folder.digest(name):
                origins = [each for each in dependencies if each.name == dependency.name]
                return _Found(folder, dependency, version=pinned_version(origins), caveat=_conflict(origins))
        return None

    @cached_property
    def _import_path_origins(self) -> dict[str, Dependency]:
        paths = [root.folder for root in self._wanted.import_paths]
        return {path: origin for path in paths if (origin := origin_of_import_path(path, self._tree, self._workspace))}


def _conflict(origins: Sequence[Dependency]) -> str:
    """Explain that several versions of one dependency are in use. Return nothing if there is only one."""
    versions = sorted({each.version for each in origins if each.version})
    if len(versions) < 2:
        return ""
    return (
        f"{origins[0].name} is used at {' and '.join(versions)}, but a project compiles with one version. "
        "To judge each user against its own, give it a `[[projects]]` entry"
    )


def _unconfirmed(origin: Dependency) -> str:
    return f"{origin.name} is absent here and has no locked version, so its pins were used and its changes are not seen"
