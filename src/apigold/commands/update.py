"""`apigold --update`: bring the goldens and the ledger up to date, unless that would hide an error."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from apigold.base.errors import ApigoldError, UnreadableGoldenError
from apigold.base.results import Report
from apigold.commands.check import checked, in_project, stale_goldens
from apigold.engine import bookkeeping
from apigold.engine.baseline import merge_parents
from apigold.engine.evaluation import Evaluation, Request, evaluate
from apigold.engine.findings import outcome_of
from apigold.engine.judgement import Ledgers, judge
from apigold.engine.notes import ignored_goldens, note
from apigold.engine.outcome import Extra, Outcome
from apigold.ledger.entries import Ledger, added_in, last_retired, merge
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.store import names, writer
from apigold.store.golden_format import with_subject
from apigold.store.ledger_files import changed_files, read_ledger
from apigold.store.snapshot import StoredGoldens


def update(
    settings: Settings, workspace: Workspace, request: Request, accept: str | None, extras: Collection[Extra] = ()
) -> Outcome:
    if accept is not None and not (accept := accept.strip()):
        raise ApigoldError("--accept needs a reason: it is what a reviewer reads, now and years from now")
    store = settings.store
    with writer.sole_writer(store.goldens):
        found = evaluate(settings, workspace, request, updating=True)
        judgement, notes = found.verdict.judgement if found.verdict else None, found.notes
        has_errors = bool(judgement and judgement.errors)
        if has_errors and (accept is None or found.diff.new.snapshot.reservation_conflicts):
            return checked(found, store, workspace, extras)._replace(action="update")
        if accept and not has_errors:
            notes += ("there was no error to accept",)
        own_ledger = found.verdict.own_ledger if found.verdict else {}
        ledger = _updated_ledger(found, own_ledger, settings, workspace, accept)
        contents = _golden_contents(found, store.existing_only) | changed_files(ledger, own_ledger, found.goldens)
        # Findings may point into goldens that are about to change, so they are placed first.
        outcome = Outcome("update", Report(), workspace.project, workspace.top_level)
        if judgement:
            outcome = outcome_of("update", judgement.accepting(accept or ""), workspace, "views" in extras)
        report = write(contents, found.goldens, workspace)
    lost = added_in(own_ledger, ledger)
    dropped = [f"{number} of {owner}" for owner, entries in lost.items() for number in last_retired(entries)]
    notes += note("no longer retired, since the base never had them", dropped, most=20)
    unguarded = [finding.symbol for finding in outcome.report.findings if finding.rule == "type-unguarded"]
    notes += note("no longer guarded", unguarded, most=5)
    if report.created or request.staged:
        notes += ignored_goldens(store.goldens)
    return outcome._replace(report=replace(report, findings=outcome.report.findings, notes=notes))


def write(contents: Mapping[str, bytes | None], goldens: StoredGoldens, workspace: Workspace) -> Report:
    """None removes a file."""
    folder = goldens.folder.path
    workspace.progress("writing", 0, 0)
    writer.write(folder, contents)
    kept = sorted(path for path, data in contents.items() if data is not None)
    existed = {*goldens.digests, *goldens.ledger_digests}
    return Report(
        created=in_project([path for path in kept if path not in existed], folder, workspace.project),
        rewritten=in_project([path for path in kept if path in existed], folder, workspace.project),
        removed=in_project(sorted(contents.keys() - set(kept)), folder, workspace.project),
    )


def _golden_contents(found: Evaluation, existing_only: bool) -> dict[str, bytes | None]:
    diff, schema = found.diff, found.diff.new.snapshot
    schema.preload([*diff.added, *diff.changed])
    contents: dict[str, bytes | None] = dict.fromkeys(stale_goldens(found, existing_only))
    if names.FORMAT_FILE in contents:
        contents[names.FORMAT_FILE] = b"%d\n" % names.FORMAT_VERSION
    for path in (*diff.added, *diff.changed):
        source = diff.new.stored_paths(path)[0]
        for stored in diff.changed.get(path, [path]):
            data = schema.read(source)
            contents[stored] = data if stored == source else with_subject(data, names.subject_of(stored))
    return contents


def _updated_ledger(
    found: Evaluation, own: Ledger, settings: Settings, workspace: Workspace, reason: str | None
) -> Ledger:
    parents = list(map(read_ledger, merge_parents(settings.store.goldens, workspace))) if found.has_base else []
    if found.verdict is None:
        return merge(own, *parents)
    judgement, ledger = found.verdict.judgement, own
    if found.has_base and not found.diff.new.snapshot.partial and not _is_tag(settings.git.against, workspace):
        # A part of the schema cannot tell what the rest retired, and a tag does not know what was released after it.
        ledger = added_in(ledger, bookkeeping.unreleased_retirements(ledger, judgement))
    ledger = merge(judgement.ledger, ledger, *parents)
    if found.has_base and found.diff.paths and added_in(ledger, judgement.ledger):
        with suppress(UnreadableGoldenError):
            since_last_update = judge(found.diff, settings.policy, Ledgers())
            ledger = bookkeeping.with_departures(ledger, since_last_update, judgement.ledger)
    return bookkeeping.with_judgement(ledger, judgement, reason)


def _is_tag(ref: str | None, workspace: Workspace) -> bool:
    return bool(ref and workspace.repository.commit(f"refs/tags/{ref.removeprefix('refs/tags/')}"))
