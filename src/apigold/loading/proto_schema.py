"""A schema in .proto files. Only what changed since the last run, and what can see that change, is compiled."""

import marshal
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from apigold.base.errors import ApigoldError, CompileFailedError
from apigold.base.full_names import scope_chain
from apigold.base.text_tree import Node
from apigold.compiler.dumped import DumpedSchema, FileDump, nearest_location
from apigold.compiler.statements import spans_in
from apigold.files import text
from apigold.files.memory import MemoryFolder
from apigold.layout import nanopb
from apigold.layout.import_path import ImportPath
from apigold.layout.modules import Layout
from apigold.loading.left_out import declared_in_files
from apigold.loading.recompiling import Known, up_to_date
from apigold.project.workspace import Workspace
from apigold.store.golden_format import read_dumped
from apigold.store.pins import Pin
from apigold.store.snapshot import Location, Subject

if TYPE_CHECKING:
    from apigold.compiler.compiler import Compiler

# The digests of the .proto files and of nanopb's options files, and what each .proto file gave.
_Record = tuple[dict[str, str | None], dict[str, str], list[tuple[Any, ...]]]
_NO_RECORD: _Record = ({}, {}, [])


class ProtoSchema(DumpedSchema):
    """The cache holds digests of goldens, not their text: a golden that differs is dumped again when it is read."""

    def __init__(
        self, layout: Layout, guarded: Collection[str], workspace: Workspace, sibling: "ProtoSchema | None" = None
    ) -> None:
        """What a `sibling`, another version of the schema, has compiled is not compiled again."""
        self.layout, self._guarded, self._workspace, self._sibling = layout, frozenset(guarded), workspace, sibling
        self._texts = {}
        super().__init__(self._current_dumps(), self._texts)
        if sibling:
            same = [path for path, digest in self.digests.items() if sibling.digests.get(path) == digest]
            self._texts |= {path: sibling._texts[path] for path in same if path in sibling._texts}

    def _current_dumps(self) -> dict[str, FileDump]:
        layout, cache = self.layout, self._workspace.cache
        key = ("schema", layout.identity)
        record = cache.load(key)
        if record:
            digests, options, rows = marshal.loads(record)
        else:
            digests, options, rows = self._sibling._record(self._sibling.dumps) if self._sibling else _NO_RECORD
        changed = {name for name, digest in digests.items() if not self._is_unchanged(name, digest)}
        changed.update(nanopb.proto_name(name) for name, _ in options.items() ^ layout.options_digests.items())
        known = {row[0]: FileDump._make(row) for row in rows}
        if not changed and self._guarded == {name for name, dump in known.items() if dump.goldens}:
            return known
        dumps = up_to_date(Known(known, changed), self._guarded, self._dump)
        if cache.folder:
            cache.save(key, marshal.dumps(self._record(dumps)))
        return dumps

    def _record(self, dumps: Mapping[str, FileDump]) -> _Record:
        # A file that was saved between listing and compiling would be remembered under the wrong digest.
        if any(self._digest(name) != digest for name, digest in self._compiler.digests_read.items()):
            return _NO_RECORD
        digests = {name: self._digest(name) for name in dumps}
        return digests, dict(self.layout.options_digests), list(map(tuple, dumps.values()))

    def preload(self, paths: Iterable[str]) -> None:
        files = {self.owners[path] for path in paths if path not in self._texts}
        for name, dump in self._dump(files).items():
            if name in files and dump.goldens != self.dumps[name].goldens:
                raise ApigoldError(f"{self.layout.import_path.label(name)}: changed during the run; run again")

    def body(self, path: str) -> Node:
        # protoc has not vouched for a file that uses what it reserves.
        if path not in self._bodies and path in self._texts and not self.reservation_conflicts:
            self._bodies[path] = read_dumped(self._texts[path])
        return super().body(path)

    def locate(self, subjects: Collection[Subject]) -> dict[Subject, Location]:
        by_file: dict[str, list[Subject]] = {}
        for subject in subjects:
            by_file.setdefault(subject.file, []).append(subject)
        located: dict[Subject, Location] = {}
        for name, asked in by_file.items():
            if name in self.dumps and (folder := self.layout.import_path.folder_of(name)):
                content = text.decode(folder.read(name))
                spans = spans_in(
                    text.encode(content), {"", *(scope for each in asked for scope in scope_chain(each.symbol))}
                )
                path, lines = folder.disk_path(name), content.split("\n")
                located |= {subject: nearest_location(subject, spans, path, lines) for subject in asked}
        return located

    def unguarded(self, full_names: Collection[str]) -> dict[str, set[str]]:
        found = super().unguarded(full_names)
        for root in self.layout.source_roots:
            files = [name for name in root.names(".proto", "ignored") if name not in self.dumps]
            found = declared_in_files(root, files, set(full_names)) | found
        return found

    def source_path(self, import_name: str) -> str | None:
        folder = self.layout.import_path.folder_of(import_name)
        return folder.disk_path(import_name) if folder else None

    def pins(self) -> Mapping[str, Pin]:
        find = self.layout.import_path.folder_of
        imported = {name: folder for name in self.dumps.keys() - self.layout.digests.keys() if (folder := find(name))}
        return self.layout.dependencies.pins_of(imported)

    def dependency_notes(self) -> tuple[str, ...]:
        return self.layout.dependencies.notes()

    def goldens_if(self, edited: Mapping[str, bytes]) -> dict[str, bytes]:
        """The goldens that these files would have with this content."""
        drafts = MemoryFolder("", {name: name for name in edited}, edited.__getitem__)
        dumps, texts = self.compiler_for(self.layout.import_path.overlaid(drafts, edited)).dump(edited, self._guarded)
        if refused := [dump.name for dump in dumps.values() if dump.has_reservation_conflict]:
            raise ApigoldError(f"{self.layout.import_path.label(refused[0])}: uses a number or name that it reserves")
        return texts

    def _is_unchanged(self, name: str, digest: str) -> bool:
        try:
            return digest == self._digest(name)
        except CompileFailedError:  # Its pin is outdated, which matters only if the file is still imported.
            return False

    def _digest(self, name: str) -> str | None:
        return self.layout.digests.get(name) or self.layout.import_path.digest(name)

    def _dump(self, files: Collection[str]) -> dict[str, FileDump]:
        files = [name for name in files if self.layout.import_path.folder_of(name)]
        if not files:
            return {}
        dumps, texts = self._compiler.dump(files, self._guarded)
        self._texts.update(texts)
        return dumps

    @cached_property
    def _compiler(self) -> "Compiler":
        return self.compiler_for(self.layout.import_path)

    def compiler_for(self, import_path: ImportPath, quiet: bool = False) -> "Compiler":
        from apigold.compiler.compiler import Compiler

        return Compiler(import_path, self._workspace, quiet)
