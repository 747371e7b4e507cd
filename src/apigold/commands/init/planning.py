"""From what was discovered to a config whose projects all compile."""

import itertools
import os
import re
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from apigold.base.errors import CompileFailedError, MissingImportError, NoSchemaError
from apigold.base.languages import NEED_NO_OPTION, OTHER, in_order
from apigold.commands.init.buf_policy import policy_of
from apigold.commands.init.config_text import Table, as_written
from apigold.engine.judging.languages import evidence_for
from apigold.files.tree import Tree, relative, shown
from apigold.project.settings import SchemaSettings, Settings
from apigold.project.workspace import Workspace
from apigold.sources.compile.compiler import Compiler
from apigold.sources.discovery import Discovery, Project
from apigold.sources.layout.modules import lay_out
from apigold.sources.load import load_schema
from apigold.sources.selection import select
from apigold.store.snapshot import Snapshot

DISCOVERED_KEYS = ("sources", "import-paths", "include", "exclude")
_PLAIN_FOLDERS = {".", "src", "main", "proto", "protos", "protobuf"}


class Plan(NamedTuple):
    entries: list[Table]  # Each project's keys. The config's top level is a project too, and has no name.
    schemas: list[Snapshot]  # What each project compiled to, so that its first goldens need no second compile.
    notes: list[str]


def compiling_projects(discovery: Discovery, workspace: Workspace) -> list[tuple[Project, Snapshot]]:
    """Leaves out the few files that do not compile. If they are more, the error has every project's cause."""
    discovery.leave_out_unresolved()
    while True:
        compiled, errors, is_hopeless = [], [], False
        broken: dict[str, str] = {}
        for project in discovery.projects():
            try:
                compiled.append((project, load_schema((), workspace.disk, project.schema, workspace)))
            except CompileFailedError as error:
                errors.append(str(error))
                is_hopeless |= isinstance(error, MissingImportError)
                if not is_hopeless:
                    broken |= _failures(project, workspace)
        if not errors:
            return compiled
        if is_hopeless or not discovery.leave_out_broken(broken):
            raise CompileFailedError("\n  ".join(dict.fromkeys(errors)))


def _failures(project: Project, workspace: Workspace) -> dict[str, str]:
    """Why each file fails, by its path."""
    layout = lay_out(project.schema.sources, (), workspace.disk, project.schema, workspace, None)
    guarded = select(layout.digests, project.schema.include, layout.exclude, is_past=False)
    _, _, failures = Compiler(layout.import_path, workspace, quiet=True).dump_what_compiles(guarded, guarded)
    folders = {name: layout.import_path.folder_of(name) for name in failures}
    return {folder.disk_path(name): f"not compiling ({failures[name]})" for name, folder in folders.items() if folder}


def entry_for(project: Project, top: str, tree: Tree) -> tuple[Table, list[str]]:
    """A project's keys in the config, and notes."""
    schema = project.schema
    written = {
        "sources": schema.sources,
        "import-paths": schema.import_paths,
        "include": schema.include,
        "exclude": schema.exclude,
    }
    policy, notes = policy_of(project, top, tree)
    return {key: as_written(value, top) for key, value in written.items() if value} | policy, notes


def languages_for(schema: SchemaSettings, workspace: Workspace) -> tuple[list[str], list[str]]:
    """The languages that a project seems to use, and notes."""
    evidence = evidence_for(
        load_schema((), workspace.disk, schema._replace(pins_everything=True), workspace), workspace
    )
    if OTHER in evidence.generated:  # A list could not have them all, and would hide the others' breaks.
        return [], []
    found = list(in_order({*evidence.generated, *evidence.hinted}))
    unseen = [language for language in NEED_NO_OPTION if language not in found]
    if not found or evidence.generated or not unseen:
        return found, []
    return found, [f"`languages` is inferred from the files' options; add any of {', '.join(unseen)} that you use too"]


def name_for(project: Project, top: str, taken: Collection[str]) -> str:
    """After the last folder in its path that says something."""
    folders = relative(project.schema.sources[0], top).split("/")
    stem = next((name for name in reversed(folders) if name not in _PLAIN_FOLDERS), "schema")
    stem = re.sub(r"[^a-z0-9_-]+", "-", stem.lower()).strip("-") or "schema"
    candidates = chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in candidates if name not in taken)


def discovery_in(scopes: Sequence[str], settings: Settings, workspace: Workspace) -> Discovery | None:
    """None unless the sources are folders of .proto files."""
    if not scopes or not all(os.path.isdir(path) and workspace.disk.folder(path).has_any(".proto") for path in scopes):
        return None
    wanted = settings.schema._replace(pins_everything=True)
    as_roots = bool(settings.given_sources)
    return Discovery(scopes, workspace.disk, wanted, workspace, as_roots, surroundings=[settings.project])


def plan_for(discovery: Discovery, settings: Settings, workspace: Workspace) -> Plan:
    top, taken = settings.project, [project.name for project in settings.others]
    entries: list[Table] = []
    notes: list[str] = []
    compiled = compiling_projects(discovery, workspace)
    if not compiled:
        path, reason = next(iter(discovery.left_out.items()), (top, "ignored by git"))
        raise NoSchemaError(f"no schema found: every file is left out; {shown(path)} is {reason}")
    for project, _ in compiled:
        entry, its_notes = entry_for(project, top, workspace.disk)
        inferred, about_languages = ([], []) if settings.policy.languages else languages_for(project.schema, workspace)
        if inferred or any(other.get("languages") for other in entries[:1]):  # Empty, so as not to inherit the first's.
            entry["languages"] = inferred
        its_notes += about_languages
        if settings.config_file or entries:
            entry = {"name": name_for(project, top, [*taken, *(other.get("name", "") for other in entries)])} | entry
        entries.append(entry)
        notes += its_notes
    return Plan(entries, [schema for _, schema in compiled], notes)
