"""A schema as a commit has it, made from today's by compiling only the files that differ."""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from apigold.compiler.dumped import DumpedSchema, FileDump
from apigold.files import text
from apigold.files.tree import digest_of
from apigold.layout import nanopb
from apigold.layout.modules import Layout
from apigold.loading.proto_schema import ProtoSchema
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Location, Snapshot, Subject


class OtherVersion(DumpedSchema):
    """A file that does not compile in the commit is taken as it is today, and is named in `failures`."""

    def __init__(
        self, today: ProtoSchema, layout: Layout, guarded: Collection[str], workspace: Workspace, commit: str
    ) -> None:
        self._today, self._layout, self._guarded, self._workspace = today, layout, frozenset(guarded), workspace
        self._commit, self._texts, self._homes = commit, {}, {}

    def lags(self, goldens: Snapshot) -> bool:
        """What the unchanged files give is today's, and so can show no break; only the others are looked at."""
        stored = goldens.digests
        return any(
            stored.get(path) != digest for dump in self._compiled[0].values() for path, digest in dump.goldens.items()
        )

    @property
    def failures(self) -> list[str]:
        return list(self._compiled[1].values())

    @cached_property
    def dumps(self) -> Mapping[str, FileDump]:  # type: ignore[override]
        kept = {name: dump for name, dump in self._today.dumps.items() if name in self._guarded and dump.goldens}
        return kept | self._compiled[0]

    @cached_property
    def digests(self) -> Mapping[str, str]:  # type: ignore[override]
        # The compiled files come last, so that their version of an imported type wins.
        dumps = [*self.dumps.values(), *self._compiled[0].values()]
        return {path: digest for dump in dumps for path, digest in dump.goldens.items()}

    def read(self, path: str) -> bytes:
        if self._today.digests.get(path) == self.digests[path]:
            return self._today.read(path)
        if path not in self._texts:  # The cache holds digests only.
            self._texts |= self._today.compiler_for(self._layout.import_path).dump(self._compiled[0], self._guarded)[1]
        return self._texts[path]

    def preload(self, paths: Iterable[str]) -> None:
        self._today.preload(path for path in paths if self._today.digests.get(path) == self.digests[path])

    def source_path(self, import_name: str) -> str | None:
        folder = self._layout.import_path.folder_of(import_name) if import_name in self._layout.digests else None
        return folder.disk_path(import_name) if folder else None

    def former_paths(self) -> dict[str, str]:
        then, now = self._layout, self._today.layout
        if len(then.source_roots) == 1:
            return {}
        roots = {name: (then.import_path.folder_of(name), now.import_path.folder_of(name)) for name in then.digests}
        return {
            name: old.disk_path(name)
            for name, (old, new) in roots.items()
            if old and not (new and new.path == old.path)
        }

    def locate(self, subjects: Collection[Subject]) -> dict[Subject, Location]:
        return {}

    @cached_property
    def _compiled(self) -> tuple[dict[str, FileDump], dict[str, str]]:
        """The dumps of the files that differ, and the errors of those that fail."""
        names = sorted(filter(self._differs, self._guarded))
        if not names:
            return {}, {}
        cache, key = (
            self._workspace.cache,
            ("other version", self._commit, names, self._layout.roots, len(self._guarded)),
        )
        if record := cache.load(key):
            return {row[0]: FileDump._make(row) for row in json.loads(record)}, {}
        compiler = self._today.compiler_for(self._layout.import_path, quiet=True)
        dumps, self._texts, failures = compiler.dump_what_compiles(names, self._guarded)
        dumps = {name: dump for name, dump in dumps.items() if dump.goldens}
        if not failures:
            cache.save(key, json.dumps(list(dumps.values())).encode())
        return dumps, failures

    def _differs(self, name: str) -> bool:
        then, now = self._layout, self._today.layout
        options = nanopb.options_name(name)
        if name not in now.digests or then.options_digests.get(options) != now.options_digests.get(options):
            return True
        if then.digests[name] == now.digests[name]:
            return False
        # With git's autocrlf every file on disk has another digest than its blob.
        folder = now.import_path.folder_of(name)
        return folder is None or digest_of(text.as_plain_utf8(folder.read(name))) != then.digests[name]
