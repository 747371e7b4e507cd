"""The schema as each commit left it. Only the files that a commit changed are compiled."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain

from apigold.commands.history.git_log import Commit
from apigold.compiler.compiler import Compiler
from apigold.compiler.dumped import DumpedSchema, FileDump, reachable
from apigold.files.memory import MemoryFolder
from apigold.files.tree import Folder, relative
from apigold.layout import roots
from apigold.layout.import_path import ImportPath, forwarding
from apigold.layout.selection import WELL_KNOWN
from apigold.project.workspace import Workspace
from apigold.store import names
from apigold.store.snapshot import Location, Subject


class PastSchema(DumpedSchema):
    def locate(self, subjects: Collection[Subject]) -> dict[Subject, Location]:
        return {}


class Replay:
    """A file that does not compile keeps its last good state, and is tried again when it or an import changes."""

    def __init__(self, is_own: Callable[[str], bool], today: ImportPath, workspace: Workspace) -> None:
        """`today` supplies the imports that a commit lacks."""
        self._is_own, self._today, self._workspace = cache(is_own), today, workspace
        self._content_of = lru_cache(maxsize=4096)(self._read_blob)
        self._header_of = cache(lambda blob: roots.header_of(self._content_of(blob)))
        self._paths: dict[str, str] = {}
        self._path_of_blob: dict[str, str] = {}
        self._headers: dict[str, roots.Header] = {}
        self._names: dict[str, str] = {}
        self._blobs: dict[str, str] = {}
        self._dumps: dict[str, FileDump] = {}
        self._texts: dict[str, dict[str, bytes]] = {}
        self._broken: set[str] = set()
        self.schema = PastSchema({}, {})

    def apply(self, commit: Commit) -> str | None:
        """Moves `schema` on. Returns why, if some of the commit's files do not compile."""
        self._path_of_blob |= {blob: path for path, blob in commit.blobs.items() if blob}
        self._paths = {
            path: blob for path, blob in {**self._paths, **commit.blobs}.items() if blob and path.endswith(".proto")
        }
        headers = {path: self._header_of(blob) for path, blob in self._paths.items()}
        if headers != self._headers:
            found = roots.infer_roots(headers) if headers else []
            self._names = {path: path.removeprefix(roots.root_of(path, found) or "") for path in headers}
            self._headers = headers
        # Own files come last, and so win an import name that two roots have.
        by_name = {self._names[path]: path for path in sorted(self._paths, key=self._is_own)}
        blobs = {name: self._paths[path] for name, path in by_name.items()}
        own = {name for name, path in by_name.items() if self._is_own(path) and not name.startswith(WELL_KNOWN)}
        changed = {name for name, blob in blobs.items() if self._blobs.get(name) != blob}
        imports = {name: headers[path].imports for name, path in by_name.items()}
        self._blobs, self._broken = blobs, self._broken & own
        retried = {name for name in self._broken - changed if not changed.isdisjoint(reachable([name], imports))}
        fresh = own & changed | (own - self._dumps.keys() - self._broken)

        for name in self._dumps.keys() - own:
            del self._dumps[name], self._texts[name]
        folder = MemoryFolder("", blobs, self._content_of)
        second_names = self._second_names(set(chain.from_iterable(imports.values())) - blobs.keys(), folder)
        compiler = Compiler(ImportPath([folder, *self._today.roots], second_names), self._workspace, quiet=True)
        failures = self._compile(sorted(fresh | retried), compiler, own)
        self.schema = PastSchema(
            dict(self._dumps), {p: data for texts in self._texts.values() for p, data in texts.items()}
        )
        return next((cause for name, cause in failures.items() if name in fresh), None)

    def _second_names(self, imported: Iterable[str], folder: Folder) -> dict[str, Folder]:
        """Those that today lead to one of the schema's own files lead to that file as the commit has it."""
        found = {}
        for name in imported:
            original = self._today.original_of(name)
            if original and (own_name := self._names.get(relative(original, self._workspace.repository.top))):
                found[name] = forwarding(name, own_name, folder)[0]
        return found

    def _read_blob(self, blob: str) -> bytes:
        path = self._path_of_blob[blob]
        return self._workspace.repository.content(blob, path, path)

    def _compile(self, files: Sequence[str], compiler: Compiler, own: Collection[str]) -> dict[str, str]:
        """Returns the error of each file that fails."""
        dumps, texts, failures = compiler.dump_what_compiles(files, own)
        for dump in dumps.values():
            if dump.goldens:
                # Importers are not compiled again, so their copies of imported types would go out of date.
                goldens = {path: digest for path, digest in dump.goldens.items() if not path.startswith(names.IMPORTS)}
                self._dumps[dump.name] = dump._replace(goldens=goldens)
                self._texts[dump.name] = {path: texts[path] for path in goldens}
        self._broken = (self._broken - set(files)) | failures.keys()
        return failures
