"""`apigold --update` brings the goldens and the ledger up to date, unless that would hide an error."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from apigold.base.errors import ApigoldError, did_you_mean
from apigold.base.full_names import scope_chain
from apigold.base.results import Report
from apigold.commands.check import checked, in_project, stale_goldens
from apigold.compare.change import Change
from apigold.engine.bookkeeping import updated_ledger, with_pending_acceptances
from apigold.engine.evaluation import Request, evaluate
from apigold.engine.judging.decision import Decision, decide
from apigold.engine.judging.stored_data import require_current_names
from apigold.engine.loosening import with_loosenings
from apigold.engine.notes import ignored_goldens, note
from apigold.engine.outcome import Extra, Outcome
from apigold.engine.results import CheckResult
from apigold.files.tree import relative, shown
from apigold.ledger.entries import added_in, last_retired
from apigold.project import globs
from apigold.project.settings import GoldenSettings, Settings
from apigold.project.workspace import Workspace
from apigold.store import names, pins, writer
from apigold.store.golden_format import with_subject
from apigold.store.ledger_files import changed_files
from apigold.store.stored_goldens import StoredGoldens


class Acceptance(NamedTuple):
    """The values of `--accept` and `--only`. If `only` has no globs, every error is accepted."""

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
        found = with_loosenings(evaluate(settings, workspace, request, updating=True), settings, workspace, request)
        notes, errors = found.notes, found.errors
        if errors and (accept is None or found.diff.new.snapshot.reservation_conflicts):
            return checked(found, store, workspace, extras)._replace(action="update")
        if accept:
            is_chosen = chosen_by(accept.only, found.decisions)
            if not all(map(is_chosen, errors)):
                return _accept_some(found, accept.reason, is_chosen, store, workspace, extras)
            if not errors:
                notes += ("there was no error to accept",)
        for result in found.bases:
            require_current_names(settings.stored.data, result.schemas)
        notes += _damaged_files(errors)
        ledger = updated_ledger(found, workspace, accept.reason if accept else None)
        contents = _golden_contents(found, store.existing_only) | changed_files(ledger, found.own_ledger, found.goldens)
        # A finding may point at a line of a golden, so locate the findings before the goldens are rewritten.
        outcome = Outcome("update", Report(), workspace.project, workspace.top_level)
        if found.bases:
            from apigold.engine.findings import outcome_of

            results = _accepting(found, accept.reason, is_chosen).bases if accept else found.bases
            outcome = outcome_of("update", results, workspace, "views" in extras)
        report = write(contents, found.goldens, workspace)
    lost = added_in(found.own_ledger, ledger)
    dropped = [f"{number} of {owner}" for owner, entries in lost.items() for number in last_retired(entries)]
    notes += note("no longer retired, since the base never had them", dropped, most=20)
    if report.created or request.staged:
        notes += ignored_goldens(store.goldens)
    return outcome._replace(report=replace(report, findings=outcome.report.findings)).with_notes(
        notes, outcome.report.notes
    )


def _damaged_files(accepted: Sequence[Decision]) -> tuple[str, ...]:
    files = {each.records.first.file for each in accepted if each.records and each.records.first}
    words = "a record that this schema cannot read stops the next check of its type, so migrate the damaged ones in"
    return note(words, files, most=5)


def chosen_by(only: Sequence[str], decisions: Sequence[Decision]) -> Callable[[Decision], bool]:
    """Return a test for whether the globs of `--only` choose an error.

    A glob that names one change chooses the whole edit. But if the glob is the rule id of a change that merely follows
    from the edit's cause, it chooses only that rule's changes in the edit.
    """
    edits: set[str] = set()
    parts: set[tuple[str, str]] = set()
    for glob in only:
        named = named_by(glob, decisions)
        if not named:
            symbols = sorted({each.change.symbol for each in decisions if each.severity == "error"})
            hint = did_you_mean(glob, symbols) or (f"; the first is about {symbols[0]}" if symbols else "")
            raise ApigoldError(f"--only {glob} matches no error{hint}")
        for each in named:
            if each.edit.link and globs.matches_whole(each.change.rule, glob):
                parts.add((each.edit.key, each.change.rule))
            else:
                edits.add(each.edit.key)
    return lambda error: not only or error.edit.key in edits or (error.edit.key, error.change.rule) in parts


def named_by(glob: str, decisions: Sequence[Decision]) -> list[Decision]:
    """Return the changes in failing edits whose rule, file, symbol or enclosing symbol matches the glob."""

    def is_named(change: Change) -> bool:
        candidates = [change.rule, *scope_chain(change.symbol), *scope_chain(change.former or change.symbol)]
        is_its_file = glob.endswith(".proto") and globs.matches(change.file, [glob])
        return is_its_file or any(globs.matches_whole(name, glob) for name in candidates)

    failing_edits = {each.edit.key for each in decisions if each.severity == "error"}
    return [each for each in decisions if each.edit.key in failing_edits and is_named(each.change)]


def _accepting(found: CheckResult, reason: str, is_chosen: Callable[[Decision], bool]) -> CheckResult:
    """Decide the chosen errors again, now that `--accept` gives a reason for them."""
    results = []
    for result in found.bases:
        context = result.context._replace(accept_reason=reason)
        anew = (decide(d.change, context) if d.severity == "error" and is_chosen(d) else d for d in result.decisions)
        results.append(result._replace(decisions=tuple(anew)))
    return found._replace(bases=results)


def _accept_some(
    found: CheckResult,
    reason: str,
    is_chosen: Callable[[Decision], bool],
    store: GoldenSettings,
    workspace: Workspace,
    extras: Collection[Extra],
) -> Outcome:
    """Accept only some of the errors. Only the ledger is written, since new goldens would hide the other errors."""
    ledger = with_pending_acceptances(found.own_ledger, [e.change for e in found.errors if is_chosen(e)], reason)
    outcome = checked(_accepting(found, reason, is_chosen), store, workspace, extras)
    written = write(changed_files(ledger, found.own_ledger, found.goldens), found.goldens, workspace)
    report = replace(outcome.report, created=written.created, rewritten=written.rewritten)
    return outcome._replace(action="update", report=report)


def write(contents: Mapping[str, bytes | None], goldens: StoredGoldens, workspace: Workspace) -> Report:
    """Write these files into the goldens folder, deleting those whose contents are None, and report what changed."""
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


def _golden_contents(found: CheckResult, existing_only: bool) -> dict[str, bytes | None]:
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
