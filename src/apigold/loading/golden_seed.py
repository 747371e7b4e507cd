"""Seeds the loader for `--changed`: a base commit's goldens stand in for the files that a branch cannot affect."""

import re
from collections.abc import Collection, Mapping
from functools import cache

from apigold.base.errors import ApigoldError
from apigold.base.full_names import scope_chain
from apigold.compiler.dumped import FileDump, imported_by, importers_in, reachable
from apigold.files import text
from apigold.languages import suggested_by_options
from apigold.layout.modules import Layout
from apigold.layout.scanning import has_same_tokens, without_comments
from apigold.layout.selection import WELL_KNOWN
from apigold.loading.loader import Seed, load
from apigold.loading.proto_files import ProtoFiles, digest_in, options_differ
from apigold.loading.proto_schema import ProtoSchema
from apigold.loading.texts import GoldenTexts
from apigold.project.workspace import Workspace
from apigold.store import names
from apigold.store.file_summary import summarize_file
from apigold.store.snapshot import Snapshot, types_named_in
from apigold.store.stored_goldens import StoredGoldens

_EXTEND = re.compile(rb"\bextend\b")
_languages_of, _dashed = cache(suggested_by_options), cache(names.dashed)


def load_changed(
    layout: Layout,
    guarded: Collection[str],
    base: Layout,
    goldens: StoredGoldens,
    stored: Mapping[str, FileDump],
    workspace: Workspace,
) -> ProtoSchema:
    """Load a schema on the assumption that `goldens` are up to date with the .proto files in `base`.

    `stored` is what `dumps_from_goldens` returns for them.
    """
    imported = {path: goldens.digests[path] for path in goldens.paths_in(names.IMPORTS)}
    files = ProtoFiles(layout, frozenset(guarded), workspace, GoldenTexts(), quiet=False)
    seed = _seed_from_goldens(files, base, stored, imported)
    schema = load(layout, guarded, seed._replace(goldens=goldens), workspace)
    return _with_imported_types(schema, stored, goldens, imported)


def _seed_from_goldens(
    files: ProtoFiles, base: Layout, stored: Mapping[str, FileDump], imported: Collection[str]
) -> Seed:
    layout, guarded = files.layout, files.guarded

    def differs(name: str) -> bool:
        digest = digest_in(layout, name)
        return digest is None or digest != digest_in(base, name) or options_differ(base, layout, name)

    changed = set(filter(differs, stored))
    unchanged = [dump for dump in stored.values() if dump.name not in changed]
    # Unguarded files have no goldens that list their imports, so they are always compiled. The edited and new files
    # go into the same run of protoc, since they mostly have the same imports.
    unguarded_imports = imported_by(unchanged) - stored.keys() - guarded
    compiled = files.dump(unguarded_imports | (changed & guarded) | (guarded - stored.keys()))
    unguarded = {name: dump for name, dump in compiled.items() if name not in guarded}
    changed.update(filter(differs, unguarded))
    # An import path outside git is the same for both layouts, so only the base's pins show that its files changed.
    changed.update(n for n in unguarded if base.dependencies.differs_from_pin(n, layout.import_path.folder_of(n)))
    # With no pin either, nothing shows that such a file is unchanged. That matters if the schema uses one of its types.
    used = {scope for path in imported for scope in scope_chain(names.subject_of(path))}
    changed.update(
        n for n, dump in unguarded.items() if used.intersection(dump.full_names()) and not _is_recorded(base, n)
    )
    same_interface = {name for name in changed if _differs_in_comments_only(base, layout, name)}
    # A new extension can clash with the number of any other, so every file with extensions is compiled to check that.
    if any(_has_extensions(layout, name) for name in (changed - same_interface) | (guarded - stored.keys())):
        extenders = {name for name in guarded - changed if _has_extensions(layout, name)}
        changed, same_interface = changed | extenders, same_interface | extenders
    dumps = {name: dump._replace(interface="") for name, dump in unguarded.items()} | dict(stored)
    # An import that still has no dump was deleted or became guarded. Marking it as changed recompiles its importers.
    for name in imported_by([*unchanged, *unguarded.values()]) - dumps.keys():
        dumps[name] = FileDump(name, [], "", [], [], [], {})
        changed.add(name)
    return Seed(dumps, changed.__contains__, same_interface, compiled=compiled, texts=files.texts)


def _with_imported_types(
    schema: ProtoSchema, stored: Mapping[str, FileDump], goldens: Snapshot, imported: Mapping[str, str]
) -> ProtoSchema:
    """Add the goldens of the imported types that the unchanged files use, which the seed does not list.

    The base's are kept if the changed files never used them. Otherwise they may be unused now, and the unchanged files
    that import unguarded files are compiled to find out.
    """
    missing = {path: digest for path, digest in imported.items() if path not in schema.digests}
    if not missing:
        return schema
    dumps = dict(schema.dumps)
    unchanged = {name for name, dump in stored.items() if dumps.get(name) is dump}
    unguarded = [name for name in dumps if name not in schema.files.guarded and not name.startswith(WELL_KNOWN)]
    users = sorted(unchanged & reachable(unguarded, importers_in(dumps)))
    replaced = [path for name, dump in stored.items() if name not in unchanged for path in dump.goldens]
    uses = {path: list(map(names.import_path, types_named_in(goldens.read(path)))) for path in (*replaced, *imported)}
    if not users or missing.keys() & reachable(replaced, uses):
        dumps |= schema.files.dump(users)
    else:
        # It does not matter which file the goldens are listed under, since they are read from the base.
        dumps[users[0]] = dumps[users[0]]._replace(goldens=dumps[users[0]].goldens | missing)
    return ProtoSchema(schema.files, dumps, goldens)


def dumps_from_goldens(goldens: StoredGoldens) -> dict[str, FileDump]:
    """Rebuild each file's dump from the goldens, except for its used types, extension numbers and imported types."""
    dumps: dict[str, FileDump] = {}
    # This maps the path of each top-level message's golden to the goldens of the file that declares the message.
    homes: dict[str, dict[str, str]] = {}
    for path in goldens.paths_in(names.FILES):
        name, file = names.subject_of(path), summarize_file(goldens.read(path))
        if file is None:
            raise ApigoldError(f"the golden of {name} is not as apigold wrote it")
        package, imports, options, messages, other_symbols = file
        languages = _languages_of(options, tuple([each for each in imports if each.endswith("_features.proto")]))
        own = {path: goldens.digests[path]}
        dumps[name] = FileDump(name, imports, package, messages + other_symbols, [], None, own, languages=languages)
        prefix = _dashed(f"{package}.") if package else ""
        for stem in map(_dashed, messages):
            homes[f"{prefix}{stem}{names.SUFFIX}"] = own
    for path, digest in goldens.digests.items():
        if home := homes.get(path) or ("/" not in path and _home_of_nested(path, homes)):
            home[path] = digest
    return dumps


def _home_of_nested(path: str, homes: Mapping[str, dict[str, str]]) -> dict[str, str] | None:
    stem = names.unescaped(path).removesuffix(names.SUFFIX)
    while stem and stem + names.SUFFIX not in homes:
        stem = stem.rpartition(".")[0]
    return homes.get(stem + names.SUFFIX)


def _is_recorded(layout: Layout, name: str) -> bool:
    return any(
        folder and folder.is_recorded(name) for folder in (layout.import_path.folder_of(name), layout.dependencies)
    )


def _differs_in_comments_only(old: Layout, new: Layout, name: str) -> bool:
    versions = []
    for layout in (old, new):
        if name not in layout.digests or not (folder := layout.import_path.folder_of(name)):
            return False
        versions.append(text.as_plain_utf8(folder.read(name)))
    return has_same_tokens(*versions)


def _has_extensions(layout: Layout, name: str) -> bool:
    folder = layout.import_path.folder_of(name)
    source = text.as_plain_utf8(folder.read(name)) if folder else b""
    return b"extend" in source and bool(_EXTEND.search(without_comments(source)))
