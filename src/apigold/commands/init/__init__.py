"""`apigold init`: a config and first goldens, or one more project in a config. Nothing that exists is overwritten."""

import json
import os
import tomllib
from collections.abc import Sequence
from dataclasses import replace

from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.base.results import Report
from apigold.commands.init.config_text import Table, differences, toml_of
from apigold.commands.init.planning import compiling_projects, entry_for, languages_for, name_for
from apigold.commands.init.protolock import locked_numbers, lost_numbers
from apigold.commands.init.summary import summary
from apigold.commands.projects import merged
from apigold.commands.update import update, write
from apigold.engine.evaluation import Request
from apigold.engine.notes import note
from apigold.engine.outcome import Outcome
from apigold.files import text
from apigold.files.tree import is_within, relative, shown
from apigold.ledger.entries import EMPTY, Ledger, last_retired
from apigold.project.config import CONFIG_NAME, load_settings, settings_in
from apigold.project.settings import GitSettings, SchemaSettings, Settings
from apigold.project.workspace import Workspace
from apigold.sources.discovery import Discovery
from apigold.sources.layout.modules import with_inferred_sources
from apigold.sources.load import load_schema
from apigold.sources.proto_schema import ProtoSchema
from apigold.store import names, writer
from apigold.store.ledger_files import changed_files
from apigold.store.snapshot import StoredGoldens

_DISCOVERED = ("sources", "import-paths", "include", "exclude")


def init(settings: Settings, workspace: Workspace) -> Outcome:
    if any(source == "-" or source.startswith("git:") for source in settings.given_sources or settings.schema.sources):
        raise ApigoldError("init needs a source that will still be there next time: a folder, a file or py:MODULE")
    if settings.config_file:
        return _add_to_config(settings, settings.config_file, workspace)
    if workspace.top_level and (mainline := workspace.refs.mainline()):
        settings = settings._replace(git=GitSettings(against=(mainline,)))
    chosen = {"level": settings.policy.level, "direction": settings.policy.direction}
    discovery = _discovery(settings.given_sources or (settings.project,), settings, workspace)
    if discovery and not _has_goldens(settings, workspace):
        (first, *others), notes = _entries(
            discovery, settings.project, (), workspace, has_top=False, has_languages=bool(settings.policy.languages)
        )
        flags = {key: value for key, value in differences(settings, None).items() if key not in _DISCOVERED}
        table = {**dict.fromkeys(_DISCOVERED), "goldens": "", **chosen, **first, **flags, "projects": others}
    else:
        # Goldens that exist were made from the sources as a check infers them.
        wanted = settings.schema._replace(sources=settings.given_sources)
        wanted = wanted if wanted.sources else with_inferred_sources(wanted, workspace.disk, workspace)
        table, notes, discovery = differences(settings._replace(schema=wanted), None) | chosen, [], None
        if not settings.policy.languages:
            table["languages"], notes = languages_for(wanted, workspace)
    path = os.path.join(settings.project, CONFIG_NAME)
    content = toml_of({key: value for key, value in table.items() if value})
    outcome = _start(settings_in(content, path).projects, discovery, notes, workspace)
    if outcome.report.exit_code:
        return outcome
    _write(path, "x", content)
    return outcome._replace(report=replace(outcome.report, created=(CONFIG_NAME, *outcome.report.created)))


def _add_to_config(settings: Settings, path: str, workspace: Workspace) -> Outcome:
    here = os.getcwd()
    scopes = settings.given_sources or (
        [here] if here != settings.project and is_within(here, settings.project) else []
    )
    configured = load_settings((), path, {})
    flags = differences(settings, configured)
    own_flags = {
        key.replace("-", "_"): getattr(settings.schema, key.replace("-", "_")) for key in flags.keys() & _DISCOVERED
    }
    fresh = settings._replace(schema=SchemaSettings(goldens_folder=settings.store.goldens, **own_flags))
    discovery = _discovery(scopes, fresh, workspace) if _has_goldens(configured, workspace) else None
    if discovery:
        for project in configured.projects:
            schema = load_schema((), workspace.disk, project.schema, workspace)
            guarded = map(
                schema.source_path, (names.subject_of(p) for p in schema.digests if p.startswith(names.FILES))
            )
            discovery.left_out |= dict.fromkeys(filter(None, guarded), "guarded already")
    if discovery is None or not discovery.paths:
        projects = [project._replace(given_sources=()) for project in settings.projects]
        return _start(projects, None, [f"{shown(path)} is left as it is"], workspace)
    taken = [project.name for project in configured.projects]
    entries, notes = _entries(
        discovery, settings.project, taken, workspace, has_top=True, has_languages=bool(settings.policy.languages)
    )
    entries = [entry | {key: value for key, value in flags.items() if key not in _DISCOVERED} for entry in entries]
    before = workspace.disk.read(path)
    content = text.decode(before)
    scope = "tool.apigold." if "apigold" in tomllib.loads(content).get("tool", {}) else ""
    addition = ("" if content.endswith("\n") else "\n") + toml_of({"projects": entries}, scope)
    outcome = _start(settings_in(content + addition, path).projects[len(taken) :], discovery, notes, workspace)
    if outcome.report.exit_code:
        return outcome
    _write(path, "w", content + addition, saved_like=before)
    return outcome._replace(report=replace(outcome.report, rewritten=(relative(path, settings.project),)))


def _discovery(scopes: Sequence[str], settings: Settings, workspace: Workspace) -> Discovery | None:
    """None unless the sources are folders of .proto files."""
    if not scopes or not all(os.path.isdir(path) and workspace.disk.folder(path).has_any(".proto") for path in scopes):
        return None
    wanted = settings.schema._replace(pins_everything=True)
    as_roots = bool(settings.given_sources)
    return Discovery(scopes, workspace.disk, wanted, workspace, as_roots, surroundings=[settings.project])


def _entries(
    discovery: Discovery, top: str, taken: Sequence[str], workspace: Workspace, has_top: bool, has_languages: bool
) -> tuple[list[Table], list[str]]:
    """Each project's keys, and notes. The config's top level is a project too, and has no name."""
    entries: list[Table] = []
    notes: list[str] = []
    projects = compiling_projects(discovery, workspace)
    if not projects:
        path, reason = next(iter(discovery.left_out.items()), (top, "ignored by git"))
        raise NoSchemaError(f"no schema found: every file is left out; {shown(path)} is {reason}")
    for project in projects:
        entry, its_notes = entry_for(project, top, workspace.disk)
        inferred, about_languages = ([], []) if has_languages else languages_for(project.schema, workspace)
        if inferred or any(other.get("languages") for other in entries[:1]):  # Empty, so as not to inherit the first's.
            entry["languages"] = inferred
        its_notes += about_languages
        if has_top or entries:
            entry = {"name": name_for(project, top, [*taken, *(other.get("name", "") for other in entries)])} | entry
        entries.append(entry)
        notes += its_notes
    return entries, notes


def _has_goldens(settings: Settings, workspace: Workspace) -> bool:
    return not StoredGoldens(workspace.disk.folder(settings.store.goldens)).is_empty


def _start(
    projects: Sequence[Settings], discovery: Discovery | None, notes: Sequence[str], workspace: Workspace
) -> Outcome:
    """Writes the first goldens of the projects that have none."""
    projects = [p._replace(schema=p.schema._replace(pins_everything=True), git=GitSettings()) for p in projects]
    # Nothing is written unless every schema loads.
    schemas = {project.name: load_schema((), workspace.disk, project.schema, workspace) for project in projects}
    locked = locked_numbers(workspace.disk, workspace.project) if discovery else {}
    outcomes = [Outcome("update", Report(notes=tuple(notes)), workspace.project, workspace.top_level)]
    for project in projects:
        if _has_goldens(project, workspace):
            report = Report(notes=(f"{shown(project.store.goldens)} already has goldens, and is left as it is",))
            outcomes.append(outcomes[0]._replace(report=report))
            continue
        outcomes.append(update(project, workspace, Request(schema=schemas[project.name]), accept=None))
        if locked and not outcomes[-1].report.exit_code:
            outcomes.append(
                outcomes[0]._replace(report=_retire(lost_numbers(locked, schemas[project.name]), project, workspace))
            )
    outcome = merged(outcomes)
    if discovery is None:
        return outcome
    compiled = {name: schema for name, schema in schemas.items() if isinstance(schema, ProtoSchema)}
    copies = {path: f"the same as in {shown(os.path.dirname(original))}" for path, original in discovery.copies.items()}
    lines = summary(compiled, discovery.inventory.digests, discovery.left_out | copies, workspace.project)
    return outcome._replace(summary=tuple(lines))


def _retire(lost: Ledger, project: Settings, workspace: Workspace) -> Report:
    with writer.sole_writer(project.store.goldens):
        goldens = StoredGoldens(workspace.disk.folder(project.store.goldens))
        report = write(changed_files(lost, EMPTY, goldens), goldens, workspace)
    numbers = [f"{number} of {owner}" for owner, entries in lost.items() for number in last_retired(entries)]
    return replace(report, notes=note("retired, since proto.lock has them and the sources do not", numbers, most=5))


def _write(path: str, mode: str, content: str, saved_like: bytes = b"") -> None:
    codec = json.detect_encoding(saved_like)
    newline = "\r\n" if "\r\n" in saved_like.decode(codec, "replace") else "\n"
    try:
        with open(path, mode, encoding=codec, errors="surrogateescape", newline=newline) as file:
            file.write(content)
    except OSError as error:
        raise ApigoldError(f"{shown(path)}: cannot write: {error.strerror}") from error
