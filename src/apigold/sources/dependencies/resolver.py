"""The last place in which an import is looked for: its pin, a dependency, or an installed package."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from apigold.base import limits
from apigold.base.errors import CompileFailedError
from apigold.files import inputs, text
from apigold.files.inputs import find_top_level
from apigold.files.tree import Folder, Skip, Suffix, Tree, digest_of, is_within, relative
from apigold.project.settings import SchemaSettings
from apigold.project.workspace import Workspace
from apigold.sources.dependencies import installed
from apigold.sources.dependencies.checkouts import origin_of_import_path
from apigold.sources.dependencies.dependency import Dependency, Surroundings, folders_above
from apigold.store import names, pins
from apigold.store.pins import Pin


class _Found(NamedTuple):
    folder: Folder
    origin: Dependency | None = None  # None for an installed package.
    pin: Pin | None = None


class Dependencies(Folder):
    """All of them as one folder. No build file is read until an import is asked for."""

    def __init__(
        self, own_files: Callable[[], Iterable[str]], tree: Tree, wanted: SchemaSettings, workspace: Workspace
    ) -> None:
        """`own_files` gives the paths of the schema's files, above which the build files lie."""
        self.path = os.path.join(wanted.goldens_folder, names.PINS)
        self._own_files, self._tree, self._wanted, self._workspace = own_files, tree, wanted, workspace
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

    def is_declared(self, name: str) -> bool:
        """Whether a build file says where the import comes from."""
        return self._in_declared(name) is not None

    def is_promised(self, name: str) -> bool:
        """Whether the import's name shows it to be a dependency's, at hand or not."""
        return any(d.prefix and d.command and name.startswith(d.prefix) for d in self._declared)

    def commands_for(self, name: str) -> list[str]:
        """What could fetch a missing import."""
        absent = [dependency for dependency in self._declared if dependency.command and not dependency.roots]
        holders = [dependency for dependency in absent if dependency.prefix and name.startswith(dependency.prefix)]
        if holders:
            return [holders[0].command]
        commands = [dependency.command for dependency in absent if not dependency.prefix]
        commands += [
            origin.command
            for path, origin in self._import_path_origins.items()
            if origin.command and any(is_within(path, folder) for folder in self._workspace.empty_submodules())
        ]
        # A name does not show which of a tool's packages has it, so the tool is named only if it has fetched none.
        for named_in in {dependency.named_in for dependency in absent if dependency.prefix}:
            siblings = [dependency for dependency in self._declared if dependency.named_in == named_in]
            if not any(dependency.roots for dependency in siblings):
                commands.append(siblings[0].command.replace(f" {siblings[0].name}", ""))
        return list(dict.fromkeys(commands))

    def pins_of(self, imported: Mapping[str, Folder]) -> dict[str, Pin]:
        """The pins that these files need. Each is given with the folder in which it was found."""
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
                found[name] = Pin(origin.name, self._versions_of(origin), text.as_plain_utf8(folder.read(name)))
        return found

    @cached_property
    def has_pins(self) -> bool:
        return any(tree.kind(self.path.rstrip("/")) for tree in (self._workspace.disk, self._tree))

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
        # Goldens with no pins were made from the installed files, and keep their verdicts.
        has_goldens = self._workspace.disk.kind(os.path.join(self._wanted.goldens_folder, names.FORMAT_FILE))
        if in_package and has_goldens and not self.has_pins:
            return in_package
        return self._in_declared(name) or in_package

    def _pinned(self, name: str) -> _Found | None:
        """A commit that is older than the pins borrows today's."""
        trees = [self._tree, self._workspace.disk] if self._tree.is_commit else [self._tree]
        for tree in trees if self.has_pins else ():
            goldens = tree.folder(self._wanted.goldens_folder)
            if pin := pins.read_pin(goldens, name):
                return _Found(goldens, pin=pin)
        return None

    def _unless_outdated(self, pinned: _Found, name: str) -> _Found | None:
        pin = pinned.pin
        assert pin
        if installed.is_package(pin.origin):
            # An installed package differs from one machine to the next, so only a lock file's word counts for more.
            locked = [each._replace(likely_roots=()) for each in self._declared if each.version]
            return self._among(locked, name) or pinned
        origins = [each for each in (*self._declared, *self._import_path_origins.values()) if each.name == pin.origin]
        if not origins:  # A commit that borrows today's pins may have found the file in another way.
            return self._in_declared(name) or (pinned if self._tree.is_commit else None)
        version = self._versions_of(origins[0])
        is_same_version = version in ("", pin.version)
        origin = next((each for each in origins if each.version not in pin.version.split(", ")), origins[0])
        if is_same_version and origin.is_immutable:
            return pinned
        if origin.roots or origin.likely_roots or self._is_checked_out(origin):
            return self._among([origin, *self._declared], name)
        if is_same_version:
            return pinned
        raise CompileFailedError(
            f"{self._tree.label(origin.named_in)}: {origin.name} is now at {origin.version}, but {name} is pinned at "
            f"{pin.version}, and the new files are not on this machine. Run `{origin.command}`, then `apigold --update`"
        )

    def _is_checked_out(self, origin: Dependency) -> bool:
        folders = [path for path, each in self._import_path_origins.items() if each is origin]
        return not self._tree.is_commit and any(inputs.is_folder(p) and not inputs.is_empty_folder(p) for p in folders)

    def _versions_of(self, origin: Dependency) -> str:
        """Several lock files may name it. A change in any of them outdates the pin."""
        versions = {each.version for each in (origin, *self._declared) if each.name == origin.name}
        return ", ".join(sorted(filter(None, versions)))

    def _in_declared(self, name: str) -> _Found | None:
        return self._among(self._declared, name)

    def _among(self, dependencies: Sequence[Dependency], name: str) -> _Found | None:
        places = [(folder, dependency) for dependency in dependencies for folder in dependency.roots]
        places += [(folder, dependency) for dependency in dependencies for folder in dependency.likely_roots]
        return next((_Found(folder, dependency) for folder, dependency in places if folder.digest(name)), None)

    @cached_property
    def _declared(self) -> list[Dependency]:
        from apigold.sources.dependencies.buf import buf_dependencies
        from apigold.sources.dependencies.go import go_dependencies
        from apigold.sources.dependencies.node import node_dependencies

        folders = {os.path.dirname(path) for path in self._own_files()}
        if not folders:
            return []
        common, project = os.path.commonpath(folders), self._workspace.project
        top = find_top_level(common) or (project if is_within(common, project) else common)
        above = folders_above(f"{relative(folder, top)}/" for folder in folders if folder != top)
        around = Surroundings(self._tree, self._workspace.disk, top, above)
        return [*buf_dependencies(around), *go_dependencies(around), *node_dependencies(around)]

    @cached_property
    def _import_path_origins(self) -> dict[str, Dependency]:
        paths = [root.folder for root in self._wanted.import_paths]
        return {path: origin for path in paths if (origin := origin_of_import_path(path, self._tree, self._workspace))}
