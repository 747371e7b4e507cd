"""What `init` says at its end: what is guarded, what only serves imports, and what was left out."""

import os
import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence

from apigold.engine.outcome import LEFT_OUT
from apigold.files.tree import relative, shown
from apigold.sources.dependencies.dependency import folders_above
from apigold.sources.proto_schema import ProtoSchema

_MOST_PLACES = 5


def summary(
    schemas: Mapping[str, ProtoSchema], paths: Collection[str], reasons: Mapping[str, str], project: str
) -> list[tuple[str, str]]:
    """Each line has a heading. `schemas` are by the project's name. `paths` are all the .proto files that were seen."""
    lines = []
    guarded: set[str] = set()
    imported: set[str] = set()
    origins: dict[str, set[str]] = {}
    for name, schema in schemas.items():
        own = [file for file, dump in schema.dumps.items() if dump.goldens]
        guarded.update(filter(None, map(schema.source_path, own)))
        imported.update(filter(None, map(schema.source_path, schema.dumps)))
        by_root: dict[str, list[str]] = {}
        for file in own:
            path = schema.source_path(file) or ""
            by_root.setdefault(path[: -len(file)], []).append(os.path.dirname(path))
        folders = _listed([shown(os.path.commonpath(paths)) for paths in by_root.values()])
        lines.append(("guards", f"{_files(own)} in {folders}" + (f", as the project {name}" if name else "")))
        for file, pin in schema.pins().items():
            origins.setdefault(f"{pin.origin} {pin.version}".strip(), set()).add(file)
    lines += [("pins", f"{_files(files)} from {origin}") for origin, files in sorted(origins.items())]
    only_imported = [path for path in paths if path in imported and path not in guarded]
    if only_imported:
        lines.append(("imports", f"{_files(only_imported)}, with no guard: {_places(only_imported, paths, project)}"))
    by_reason: dict[str, list[str]] = {}
    for path in paths:
        if path not in imported:
            by_reason.setdefault(reasons.get(path, "outside the sources"), []).append(path)
    for reason, files in by_reason.items():
        lines.append((LEFT_OUT, f"{_files(files)}, {reason}: {_places(files, guarded | imported, project)}"))
    return lines


def _files(files: Collection[str]) -> str:
    return "1 file" if len(files) == 1 else f"{len(files)} files"


def _places(files: Collection[str], others: Iterable[str], project: str) -> str:
    """Whole folders, where these hold none of the other files."""
    chosen = set(files)
    occupied = set(folders_above(relative(path, project) for path in others if path not in chosen))
    by_place: dict[str, list[str]] = {}
    for path in files:
        place = relative(path, project)
        while (folder := posixpath.dirname(place)) not in occupied:
            place = folder
        by_place.setdefault(place, []).append(path)
    return _listed([shown(os.path.commonpath(paths)) for paths in by_place.values()])


def _listed(places: Sequence[str]) -> str:
    more = f", and {len(places) - _MOST_PLACES} more" if len(places) > _MOST_PLACES else ""
    return ", ".join(sorted(places)[:_MOST_PLACES]) + more
