"""Implements `apigold history`, which runs the rules over the git log to find retired and reused numbers."""

import os
from collections.abc import Callable
from dataclasses import replace

from apigold.base.errors import ApigoldError
from apigold.base.full_names import renamed, scope_chain
from apigold.base.results import SEVERITIES, Report
from apigold.commands.check import in_project
from apigold.commands.history.git_log import Commit, commits_touching_protos, following_moves
from apigold.commands.history.past import Event, Past
from apigold.commands.history.versions import versions_of
from apigold.commands.update import write
from apigold.engine.findings import finding_of, gravest_first, source_lines
from apigold.engine.judging.decision import Decision
from apigold.engine.outcome import Outcome
from apigold.engine.releases.lookup import releases_before_commits
from apigold.files.tree import is_within, relative
from apigold.layout.selection import is_selected
from apigold.ledger.elements import Holds
from apigold.ledger.entries import Ledger, added_since, last_retired, steps_in
from apigold.loading.load import load_proto_files
from apigold.loading.proto_schema import ProtoSchema
from apigold.project import globs
from apigold.project.settings import SchemaSettings, Settings
from apigold.project.workspace import Workspace
from apigold.repair.draft import Draft
from apigold.repair.retired import reserve_retired
from apigold.store import writer
from apigold.store.ledger_files import changed_files, path_of, read_ledger
from apigold.store.snapshot import Snapshot, Subject
from apigold.store.stored_goldens import StoredGoldens


def history(
    settings: Settings, workspace: Workspace, updating: bool, since: str | None = None, draft: Draft | None = None
) -> Outcome:
    """Report on the git log. With a `draft`, also add the `reserved` statements for what the log retired to it."""
    workspace.refs.require_commit("HEAD")
    commits = commits_touching_protos(workspace.repository, since and workspace.refs.require_commit(since))
    refusal = "history reads .proto files, and this source is something else"
    today = load_proto_files(settings.given_sources, settings.schema, workspace, refusal)
    past, notes = _read_log(commits, today, settings, workspace)
    if since:
        notes += (f"numbers that were freed before {since} were not looked for",)

    found = {owner: tuple(e._replace(from_history=True) for e in entries) for owner, entries in past.ledger.items()}
    folder = settings.store.goldens
    missing: Ledger
    if updating:
        with writer.sole_writer(folder):
            goldens = StoredGoldens(workspace.disk.folder(folder))
            own = read_ledger(goldens)
            contents = changed_files(_merged(own, _missing(found, own), found), own, goldens)
            report, missing = write(contents, goldens, workspace), {}
    else:
        missing = _missing(found, read_ledger(StoredGoldens(workspace.disk.folder(folder))))
        report = Report(stale=in_project(sorted(map(path_of, missing)), folder, settings.project))

    if draft:
        reserve_retired(draft, found, today, settings, workspace)

    subjects = [_subject_today(renamed(event.decision.change.symbol, past.renames), today) for event in past.events]
    located = today.locate(subjects)
    places = [located.get(subject) for subject in subjects]
    findings = [
        finding_of(_decision_on(event, missing), place, event.witness, settings.project)
        for event, place in zip(past.events, places, strict=True)
    ]
    undone = frozenset(finding.edit for finding in findings) - {e.decision.edit.key for e in past.events if e.is_live}
    live_first = sorted(gravest_first(findings), key=lambda f: (SEVERITIES.index(f.severity), f.edit in undone))
    report, lines = replace(report, findings=tuple(live_first), notes=notes), source_lines(places, settings.project)
    return Outcome("history", report, settings.project, workspace.top_level, lines, undone_reuses=undone)


def _read_log(
    commits: list[Commit], today: ProtoSchema, settings: Settings, workspace: Workspace
) -> tuple[Past, tuple[str, ...]]:
    """Compare each commit with the one before. Return what was found, and notes on how much could be read."""
    is_own = following_moves(commits, own_paths(today, settings.schema, workspace.repository.top, workspace.project))
    versions, failures = versions_of(commits, is_own, today.layout, workspace), []
    past = Past(releases_before_commits(today, settings, workspace))
    schema, _ = next(versions)
    for done, commit in enumerate(commits):
        workspace.progress("reading history", done, len(commits))
        before, (schema, cause) = schema, next(versions)
        if cause:
            failures.append(f"{commit.id[:10]} does not compile: {cause}")
        past.add_commit(before, schema, commit.id[:10])
    if not schema.digests:
        raise ApigoldError("; ".join(["HEAD has no file of this schema that compiles", *failures[-1:]]))
    past.finish(schema)
    retired = sum(len(last_retired(entries)) for entries in past.ledger.values())
    summary = f"commits read: {len(commits)}, of which {len(failures)} did not compile; numbers retired: {retired}"
    return past, (summary, *failures, *dict.fromkeys(past.notes))


def _decision_on(event: Event, missing: Ledger) -> Decision:
    """Give an event its severity. The reuse of a released number is an error until the ledger records it."""
    taken = event.taken
    if taken is None or event.decision.is_unreleased:
        return event.decision
    fact = (taken.element, taken.before, taken.after)
    if any(step.reason and step.content == fact for step in steps_in(missing.get(taken.owner, ()))):
        return event.decision._replace(severity="error")
    return event.decision._replace(setting=None, accepted="in the past, and recorded in the ledger")


def _missing(found: Ledger, own: Ledger) -> Ledger:
    """Return the entries found in the history that the project's own ledger lacks, whatever their reasons."""
    missing = {}
    for owner, entries in found.items():
        known = {entry.content for entry in own.get(owner, ())}
        if lacking := tuple(entry for entry in entries if entry.content not in known):
            missing[owner] = lacking
    return missing


def _merged(own: Ledger, missing: Ledger, found: Ledger) -> Ledger:
    """Insert the missing entries into the project's ledger, in order of time.

    They go before the project's own entries, except that the step to a number's current use goes last.
    """
    merged = dict(own)
    for owner, entries in missing.items():
        last_steps = {step.element: step for step in steps_in(found[owner])}.values()
        current = [step for step in last_steps if step in entries and isinstance(step.after, Holds)]
        merged[owner] = (*added_since(current, entries), *own.get(owner, ()), *current)
    return merged


def own_paths(today: ProtoSchema, wanted: SchemaSettings, top: str, project: str) -> Callable[[str], bool]:
    """Return a test of whether a path in the repository belongs to the schema, judged by today's settings.

    A file that still exists but is not guarded was left out on purpose, so it does not belong.
    """
    roots = sorted((os.path.realpath(root) for root in today.source_roots), key=len, reverse=True)
    import_roots = [os.path.realpath(root.folder) for root in wanted.import_paths if not root.prefix]
    excluded_paths = [glob for glob in wanted.exclude if glob not in today.layout.exclude]

    def is_own(path: str) -> bool:
        place = os.path.normpath(os.path.join(os.path.realpath(top), path))
        root = next((root for root in roots if is_within(place, root)), None)
        if root is None:
            return False
        name = relative(place, root)
        if today.has_file(name):
            return True
        only_serves_imports = any(is_within(place, other) and not is_within(root, other) for other in import_roots)
        if today.partial or only_serves_imports or os.path.exists(place):
            return False
        is_excluded_by_path = globs.matches(relative(place, os.path.realpath(project)), excluded_paths)
        return is_selected(name, wanted.include, wanted.exclude) and not is_excluded_by_path

    return is_own


def _subject_today(symbol: str, today: Snapshot) -> Subject:
    return Subject(next(filter(None, map(today.file_declaring, scope_chain(symbol))), ""), symbol)
