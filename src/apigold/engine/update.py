"""`apigold --update`: bring the goldens and the ledger up to date, unless that would hide an error."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from apigold.config import Settings
from apigold.engine.baseline import merge_parents
from apigold.engine.check import checked, in_project, outcome_of, stale_goldens
from apigold.engine.notes import ignored_goldens, note
from apigold.engine.survey import Request, Survey, survey
from apigold.errors import ApigoldError, UnreadableGoldenError
from apigold.outcome import Extra, Outcome
from apigold.results import Report
from apigold.store import names, writer
from apigold.store.snapshot import StoredGoldens
from apigold.workspace import Workspace


def update(
    settings: Settings, workspace: Workspace, request: Request, accept: str | None, extras: Collection[Extra] = ()
) -> Outcome:
    if accept is not None and not (accept := accept.strip()):
        raise ApigoldError("--accept needs a reason: it is what a reviewer reads, now and years from now")
    with writer.sole_writer(settings.goldens):
        found = survey(settings, workspace, request, updating=True)
        judgement, notes = found.judgement, found.notes
        if judgement and judgement.errors and (accept is None or found.delta.new.snapshot.refused):
            return checked(found, settings, workspace, extras)._replace(action="update")
        if accept and not (judgement and judgement.errors):
            notes += ("there was no error to accept",)
        ledger_contents, dropped = _ledger_contents(found, settings, workspace, accept)
        contents, notes = _golden_contents(found, settings) | ledger_contents, notes + dropped
        # Findings may point into goldens that are about to change.
        outcome = outcome_of("update", judgement and judgement.accepting(accept or ""), workspace, extras)
        unguarded = [finding.symbol for finding in outcome.report.findings if finding.rule == "type-unguarded"]
        notes += note("no longer guarded", unguarded, most=5)
        report = write(contents, found.goldens, settings, workspace)
    notes += ignored_goldens(settings) if report.created or request.staged else ()
    return outcome._replace(report=replace(report, findings=outcome.report.findings, notes=notes))


def write(
    contents: Mapping[str, bytes | None], goldens: StoredGoldens, settings: Settings, workspace: Workspace
) -> Report:
    workspace.progress("writing", 0, 0)
    writer.write(settings.goldens, contents)
    kept = sorted(path for path, data in contents.items() if data is not None)
    existed = {*goldens.digests, *goldens.ledger_digests}
    return Report(
        created=in_project([path for path in kept if path not in existed], settings),
        rewritten=in_project([path for path in kept if path in existed], settings),
        removed=in_project(sorted(contents.keys() - set(kept)), settings),
    )


def _golden_contents(found: Survey, settings: Settings) -> dict[str, bytes | None]:
    from apigold.store.golden_format import with_subject

    delta, schema = found.delta, found.delta.new.snapshot
    schema.preload([*delta.added, *delta.changed])
    contents: dict[str, bytes | None] = dict.fromkeys(stale_goldens(found, settings))
    if names.FORMAT_FILE in contents:
        contents[names.FORMAT_FILE] = b"%d\n" % names.FORMAT_VERSION
    for path in (*delta.added, *delta.changed):
        source = delta.new.stored(path)[0]
        for stored in delta.old.differing.get(path, [path]):
            data = schema.read(source)
            contents[stored] = data if stored == source else with_subject(data, names.subject_of(stored))
    return contents


def _ledger_contents(
    found: Survey, settings: Settings, workspace: Workspace, reason: str | None
) -> tuple[dict[str, bytes | None], tuple[str, ...]]:
    """The ledger files to write, and a note of the retirements that were dropped."""
    if found.judgement is None and not found.has_base:
        return {}, ()
    from apigold import ledger
    from apigold.engine import bookkeeping
    from apigold.engine.judge import judge
    from apigold.store.ledger_files import changed_files, read_ledger

    judgement, book = found.judgement, found.ledger
    if judgement and found.has_base and _sees_all_that_is_released(found, settings, workspace):
        book = ledger.added_in(book, bookkeeping.unreleased(book, judgement))
    parents = map(read_ledger, merge_parents(settings, workspace)) if found.has_base else ()
    book = ledger.merge(judgement.ledger if judgement else {}, book, *parents)
    if judgement and found.has_base and found.delta.paths and ledger.added_in(book, judgement.ledger):
        with suppress(UnreadableGoldenError):
            book = bookkeeping.with_departures(book, judge(found.delta, settings, {}), judgement.ledger)
    if judgement:
        book = bookkeeping.with_retirements(bookkeeping.with_steps(book, judgement, reason), judgement)
    dropped = [
        f"{number} of {owner}"
        for owner, lost in ledger.added_in(found.ledger, book).items()
        for number in ledger.last_retired(lost)
    ]
    notes = note("no longer retired, since the base never had them", dropped, most=20)
    return changed_files(book, found.ledger, found.goldens), notes


def _sees_all_that_is_released(found: Survey, settings: Settings, workspace: Workspace) -> bool:
    """A part of the schema cannot tell what the rest retired, and a tag does not know what was released after it."""
    is_tag = settings.against and workspace.repository.commit(
        f"refs/tags/{settings.against.removeprefix('refs/tags/')}"
    )
    return not found.delta.new.snapshot.partial and not is_tag
