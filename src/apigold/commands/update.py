"""`apigold --update`: bring the goldens and the ledger up to date, unless that would hide an error."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from apigold.base.errors import ApigoldError, did_you_mean
from apigold.base.results import Report
from apigold.commands.check import checked, in_project, stale_goldens
from apigold.compare.change import Change
from apigold.engine import bookkeeping
from apigold.engine.evaluation import Evaluation, Request, evaluate
from apigold.engine.judging.policy import is_named_by
from apigold.engine.judging.stored_data import require_current_names
from apigold.engine.ledger_update import updated_ledger
from apigold.engine.notes import ignored_goldens, note
from apigold.engine.outcome import Extra, Outcome
from apigold.files.tree import relative, shown
from apigold.ledger.entries import EMPTY, added_in, last_retired
from apigold.project import globs
from apigold.project.settings import GoldenSettings, Settings
from apigold.project.workspace import Workspace
from apigold.store import names, pins, writer
from apigold.store.golden_format import with_subject
from apigold.store.ledger_files import changed_files
from apigold.store.stored_goldens import StoredGoldens

if TYPE_CHECKING:
    from apigold.engine.judging.judgement import Ruling


class Acceptance(NamedTuple):
    """`only` has globs for the symbols, files or rules to accept. With none, every error is accepted."""

    reason: str
    only: Sequence[str] = ()


def _checked_reason(written: str) -> str:
    """Refuse a reason that is empty, or that is only the placeholder from a report, the help or the docs."""
    if re.fullmatch(r"(?i)\W*(?:(?:why|reason)\W*)?", written):
        raise ApigoldError(
            "--accept needs a reason in your own words, such as who has stopped using the field: "
            "it is what a reviewer reads, now and years from now"
        )
    return written.strip()


def update(
    settings: Settings,
    workspace: Workspace,
    request: Request,
    accept: Acceptance | None,
    extras: Collection[Extra] = (),
) -> Outcome:
    if accept:
        accept = accept._replace(reason=_checked_reason(accept.reason))
    store = settings.store
    if workspace.disk.kind(os.path.join(store.goldens, names.PINS).rstrip("/")):
        # The update writes to the disk, so under `--staged` it must keep the pins that have not been staged yet.
        settings = settings._replace(schema=settings.schema._replace(pins_everything=True))
    with writer.sole_writer(store.goldens):
        found = evaluate(settings, workspace, request, updating=True)
        verdict, notes = found.verdict, found.notes
        errors = [ruling.change for ruling in verdict.errors] if verdict else []
        if errors and (accept is None or found.diff.new.snapshot.reservation_conflicts):
            return checked(found, store, workspace, extras)._replace(action="update")
        if accept:
            is_chosen = chosen_by(accept.only, verdict.rulings if verdict else ())
            if not all(map(is_chosen, errors)):
                return _accept_some(found, accept.reason, is_chosen, store, workspace, extras)
            if not errors:
                notes += ("there was no error to accept",)
        for judgement in verdict.judgements if verdict else ():
            require_current_names(settings.stored.data, judgement.comparison.pair.schemas)
        notes += _damaged_files(errors)
        own_ledger = verdict.own_ledger if verdict else EMPTY
        ledger = updated_ledger(found, workspace, accept.reason if accept else None)
        contents = _golden_contents(found, store.existing_only) | changed_files(ledger, own_ledger, found.goldens)
        # Findings may point into goldens that are about to change, so they are placed first.
        outcome = Outcome("update", Report(), workspace.project, workspace.top_level)
        if verdict:
            verdict = verdict.accepting(accept.reason, is_chosen) if accept else verdict
            outcome = verdict.outcome("update", workspace, "views" in extras)
        report = write(contents, found.goldens, workspace)
    lost = added_in(own_ledger, ledger)
    dropped = [f"{number} of {owner}" for owner, entries in lost.items() for number in last_retired(entries)]
    notes += note("no longer retired, since the base never had them", dropped, most=20)
    if report.created or request.staged:
        notes += ignored_goldens(store.goldens)
    return outcome._replace(
        report=replace(report, findings=outcome.report.findings, notes=(*notes, *outcome.report.notes))
    )


def _damaged_files(accepted: Sequence[Change]) -> tuple[str, ...]:
    files = {change.records.first.file for change in accepted if change.records and change.records.first}
    words = "a record that this schema cannot read stops the next check of its type, so migrate the damaged ones in"
    return note(words, files, most=5)


def chosen_by(only: Sequence[str], rulings: Sequence["Ruling"]) -> Callable[[Change], bool]:
    """To name a part of an edit is to choose all of it. But a rule's name does not reach up to a graver cause."""
    errors = [ruling.change for ruling in rulings if ruling.severity == "error"]
    edits: set[str] = set()
    parts: set[tuple[str, str]] = set()
    for glob in only:
        named = named_by(glob, rulings)
        if not named:
            symbols = sorted({change.symbol for change in errors})
            hint = did_you_mean(glob, symbols) or (f"; the first is about {symbols[0]}" if symbols else "")
            raise ApigoldError(f"--only {glob} matches no error{hint}")
        for change in named:
            if change.joined_by and globs.matches_whole(change.rule, glob):
                parts.add((change.edit, change.rule))
            else:
                edits.add(change.edit)
    return lambda change: not only or change.edit in edits or (change.edit, change.rule) in parts


def named_by(glob: str, rulings: Sequence["Ruling"]) -> list[Change]:
    """The parts of failing edits that the glob names."""
    failing_edits = {ruling.change.edit for ruling in rulings if ruling.severity == "error"}
    return [r.change for r in rulings if r.change.edit in failing_edits and is_named_by(glob, r.change)]


def _accept_some(
    found: Evaluation,
    reason: str,
    is_chosen: Callable[[Change], bool],
    store: GoldenSettings,
    workspace: Workspace,
    extras: Collection[Extra],
) -> Outcome:
    """The goldens stay as they are, since writing them would hide the other errors. Only the ledger is written."""
    assert found.verdict
    own_ledger = found.verdict.own_ledger
    chosen = [ruling.change for ruling in found.verdict.errors if is_chosen(ruling.change)]
    ledger = bookkeeping.with_pending_acceptances(own_ledger, chosen, reason)
    outcome = checked(found._replace(verdict=found.verdict.accepting(reason, is_chosen)), store, workspace, extras)
    written = write(changed_files(ledger, own_ledger, found.goldens), found.goldens, workspace)
    report = replace(outcome.report, created=written.created, rewritten=written.rewritten)
    return outcome._replace(action="update", report=report)


def write(contents: Mapping[str, bytes | None], goldens: StoredGoldens, workspace: Workspace) -> Report:
    """None removes a file."""
    folder = goldens.folder.path
    if workspace.disk.not_checked_out(
        os.path.join(folder, path) for path in (*contents, names.FORMAT_FILE) if contents
    ):
        command = shlex.join(["git", "sparse-checkout", "add", relative(folder, workspace.repository.top)])
        raise ApigoldError(f"{shown(folder)}: these goldens are outside the sparse checkout. Run: {command}")
    workspace.progress("writing", 0, 0)
    existed = {*goldens.digests, *goldens.ledger_digests, *pins.stored_pins(folder, workspace.disk)}
    writer.write(folder, contents)
    kept = sorted(path for path, data in contents.items() if data is not None)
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
    return contents | dict(found.pins)
