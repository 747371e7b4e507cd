"""A schema for `--changed`: the goldens of a base commit stand in for each file that the difference cannot affect."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from apigold.base.errors import CompileFailedError
from apigold.base.full_names import scope_chain
from apigold.compiler.dumped import FileDump, reachable
from apigold.files import text
from apigold.layout import nanopb
from apigold.layout.modules import Layout
from apigold.layout.scanning import tokens, without_comments
from apigold.layout.selection import WELL_KNOWN
from apigold.loading.proto_schema import ProtoSchema
from apigold.loading.recompiling import Known, importers_in, up_to_date
from apigold.project.workspace import Workspace
from apigold.store import names
from apigold.store.snapshot import types_named_in
from apigold.store.stored_goldens import StoredGoldens

_EXTEND = re.compile(rb"\bextend\b")


class Base(NamedTuple):
    """A commit whose goldens are taken to be current."""

    layout: Layout
    goldens: StoredGoldens
    dumps: Mapping[str, FileDump]


class ChangedSchema(ProtoSchema):
    def __init__(self, layout: Layout, guarded: Collection[str], workspace: Workspace, base: Base) -> None:
        self._base = base
        super().__init__(layout, guarded, workspace)

    def read(self, path: str) -> bytes:
        return self._texts.get(path) or self._base.goldens.read(path)

    def preload(self, paths: Iterable[str]) -> None:
        self._base.goldens.preload(path for path in paths if path not in self._texts)

    def possible_users(self, full_name: str) -> Mapping[str, Collection[str]]:
        """The goldens do not say which file uses which type, but it takes an import to use one."""
        homes = [self._homes_of_types[scope] for scope in scope_chain(full_name) if scope in self._homes_of_types]
        return {name: self.dumps[name].goldens for name in reachable(homes, self._importers)}

    def _current_dumps(self) -> dict[str, FileDump]:
        stored = self._base.dumps
        changed = set(filter(self._differs, stored))
        # No golden says what a file outside the guard imports in turn, so those are always compiled.
        unchanged = [dump for dump in stored.values() if dump.name not in changed]
        unguarded = self._dump(_imported_by(unchanged) - stored.keys() - self._guarded)
        changed.update(filter(self._differs, unguarded))
        alike = set(filter(self._differs_in_comments_only, changed))
        # A new extension may take the number of any other.
        if any(map(self._has_extensions, (changed - alike) | (self._guarded - stored.keys()))):
            extenders = set(filter(self._has_extensions, self._guarded - changed))
            changed, alike = changed | extenders, alike | extenders
        known = {name: dump._replace(interface="") for name, dump in unguarded.items()} | dict(stored)
        # These were imported, and are now gone or guarded.
        for name in _imported_by([*unchanged, *unguarded.values()]) - known.keys():
            known[name] = FileDump(name, [], "", [], [], [], {})
            changed.add(name)
        return self._with_imported_types(up_to_date(Known(known, changed, alike), self._guarded, self._dump), stored)

    def _with_imported_types(self, dumps: dict[str, FileDump], stored: Mapping[str, FileDump]) -> dict[str, FileDump]:
        """The base's goldens of imported types stay, unless some may have fallen out of use."""
        base = self._base.goldens
        imported = {path: digest for path, digest in base.digests.items() if path.startswith(names.IMPORTS)}
        kept = {path: digest for path, digest in imported.items() if path not in self._texts}
        if not kept:
            return dumps
        untouched = {name for name, dump in stored.items() if dumps.get(name) is dump}
        outside = [name for name in dumps if name not in self._guarded and not name.startswith(WELL_KNOWN)]
        users = sorted(untouched & reachable(outside, importers_in(dumps)))
        replaced = [path for name, dump in stored.items() if name not in untouched for path in dump.goldens]
        uses = {path: list(map(names.import_path, types_named_in(base.read(path)))) for path in (*replaced, *imported)}
        if not users or kept.keys() & reachable(replaced, uses):
            return dumps | self._dump(users)
        # It is not known which of them uses which type, and for the schema as a whole it does not matter.
        return dumps | {users[0]: dumps[users[0]]._replace(goldens=dumps[users[0]].goldens | kept)}

    def _differs(self, name: str) -> bool:
        then, now, options = self._base.layout, self.layout, nanopb.options_name(name)
        if then.options_digests.get(options) != now.options_digests.get(options):
            return True
        try:
            return (then.digests.get(name) or then.import_path.digest(name)) != self._digest(name)
        except CompileFailedError:  # An outdated pin.
            return True

    def _differs_in_comments_only(self, name: str) -> bool:
        versions = []
        for layout in (self._base.layout, self.layout):
            if name not in layout.digests or not (folder := layout.import_path.folder_of(name)):
                return False
            versions.append([token[0] for token in tokens(text.as_plain_utf8(folder.read(name)))])
        return versions[0] == versions[1]

    def _has_extensions(self, name: str) -> bool:
        folder = self.layout.import_path.folder_of(name)
        source = text.as_plain_utf8(folder.read(name)) if folder else b""
        return b"extend" in source and bool(_EXTEND.search(without_comments(source)))

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        return importers_in(self.dumps)

    @cached_property
    def _homes_of_types(self) -> dict[str, str]:
        return {name: dump.name for dump in self.dumps.values() for name in dump.full_names()}


def _imported_by(dumps: Iterable[FileDump]) -> set[str]:
    return {name for dump in dumps for name in dump.imports}
