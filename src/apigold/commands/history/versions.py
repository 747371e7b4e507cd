"""Loads the schema as each commit left it, with the previous commit's schema as the seed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain

from apigold.commands.history.git_log import Commit
from apigold.compiler.dumped import reachable
from apigold.files.memory import MemoryFolder
from apigold.files.tree import Folder, relative
from apigold.layout import roots
from apigold.layout.import_path import ImportPath, forwarding
from apigold.layout.modules import Layout
from apigold.layout.selection import WELL_KNOWN
from apigold.loading.loader import Seed, load
from apigold.loading.proto_schema import ProtoSchema
from apigold.project.workspace import Workspace
from apigold.store import names


def versions_of(
    commits: Sequence[Commit], is_own: Callable[[str], bool], today: Layout, workspace: Workspace
) -> Iterator[tuple[ProtoSchema, str | None]]:
    """Yield the empty schema, then the schema after each commit with the error of a file that the commit broke, if any.

    A file that does not compile keeps its last good state, and is tried again when it or one of its imports changes.
    `is_own` tells the repository paths that belong to the schema. `today` supplies the imports that a commit lacks.
    """
    empty = today._replace(digests={}, options_digests={}, source_roots=[])
    schema = load(empty, (), Seed(), workspace)
    yield schema, None
    for blobs, import_path, own, imports in _files_after_each(commits, cache(is_own), today.import_path, workspace):
        changed = {name for name, blob in blobs.items() if schema.layout.digests.get(name) != blob}
        broken = {name: error for name, error in schema.failures.items() if name in own and name not in changed}
        retried = {name for name in broken if not changed.isdisjoint(reachable([name], imports))}
        failures = {name: error for name, error in broken.items() if name not in retried}
        seed = Seed(schema.dumps, (changed | retried).__contains__, failures=failures, texts=schema.files.texts)
        layout = empty._replace(digests=blobs, import_path=import_path)
        schema = _without_imported_types(load(layout, own, seed, workspace, on_error="keep"), seed)
        yield schema, next((error for name, error in schema.failures.items() if name not in broken), None)


def _without_imported_types(schema: ProtoSchema, seed: Seed) -> ProtoSchema:
    """Drop the goldens of imported types. They would go out of date, since importers are not compiled again."""
    dumps = dict(schema.dumps)
    for name, dump in dumps.items():
        if dump is not seed.dumps.get(name):
            goldens = {path: digest for path, digest in dump.goldens.items() if not path.startswith(names.IMPORTS)}
            dumps[name] = dump._replace(goldens=goldens)
    return ProtoSchema(schema.files, dumps, failures=schema.failures)


def _files_after_each(
    commits: Sequence[Commit], is_own: Callable[[str], bool], today: ImportPath, workspace: Workspace
) -> Iterator[tuple[dict[str, str], ImportPath, set[str], Mapping[str, Iterable[str]]]]:
    """Yield, for each commit, the blob of each import name, the import path, the guarded files and their imports."""
    path_of_blob = {blob: path for commit in commits for path, blob in commit.blobs.items() if blob}

    @lru_cache(maxsize=4096)
    def content_of(blob: str) -> bytes:
        return workspace.repository.content(blob, path_of_blob[blob], path_of_blob[blob])

    header_of = cache(lambda blob: roots.header_of(content_of(blob)))
    files: dict[str, str] = {}
    headers: dict[str, roots.Header] = {}
    import_names: dict[str, str] = {}
    for commit in commits:
        files = {path: blob for path, blob in {**files, **commit.blobs}.items() if blob and path.endswith(".proto")}
        previous, headers = headers, {path: header_of(blob) for path, blob in files.items()}
        if headers != previous:
            found = roots.infer_roots(headers) if headers else []
            import_names = {path: path.removeprefix(roots.root_of(path, found) or "") for path in headers}
        # Where two roots have the same import name, the schema's own file wins, because it is sorted last.
        paths = {import_names[path]: path for path in sorted(files, key=is_own)}
        blobs = {name: files[path] for name, path in paths.items()}
        imports = {name: headers[path].imports for name, path in paths.items()}
        folder = MemoryFolder("", blobs, content_of)
        # An import that today is a second name for one of the schema's files leads to that file as the commit has it.
        second_names: dict[str, Folder] = {}
        for name in set(chain.from_iterable(imports.values())) - blobs.keys():
            original = today.original_of(name)
            if original and (own_name := import_names.get(relative(original, workspace.repository.top))):
                second_names[name] = forwarding(name, own_name, folder)[0]
        own = {name for name, path in paths.items() if is_own(path) and not name.startswith(WELL_KNOWN)}
        yield blobs, ImportPath([folder, *today.roots], second_names), own, imports
