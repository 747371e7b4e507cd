"""`apigold --update` brings the goldens and the ledger up to date, unless that would hide an error."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from apigold.base.errors import ApigoldError
from apigold.base.results import Report
from apigold.commands.check import checked, findings_of, in_project
from apigold.commands.choosing import accepted_again, accepted_named_by, chosen_by, named_by
from apigold.commands.merging import merged_for
from apigold.commands.projects import chosen_projects, evaluate_each
from apigold.compare.change import ChangeKey
from apigold.engine.bookkeeping import can_reword, updated_ledger, with_new_reason, with_pending_acceptances
from apigold.engine.evaluation import Request, evaluate
from apigold.engine.judging.decision import Decision, decided_again
from apigold.engine.judging.stored_data import require_current_names
from apigold.engine.loosening import with_loosenings
from apigold.engine.notes import ignored_goldens, note
from apigold.engine.outcome import Outcome
from apigold.engine.results import CheckResult
from apigold.files import text
from apigold.files.tree import relative, shown
from apigold.ledger.entries import Ledger, added_in, last_retired
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.store import names, pins, writer
from apigold.store.golden_format import with_subject
from apigold.store.ledger_files import changed_files
from apigold.store.stored_goldens import StoredGoldens


class Acceptance(NamedTuple):
    """The values of `--accept` and `--only`. If `only` has no globs, every error is accepted."""

    reason: str
    only: Sequence[str] = ()
    # The accepted breaks that get the new reason. If this is None, `accepted_again` chooses them in the one project.
    again: Collection[ChangeKey] | None = None


def _checked_reason(written: str) -> str:
    """Refuse a reason that is empty, or that is only the placeholder from a report, the help or the docs."""
    if re.fullmatch(r"(?i)\W*(?:(?:why|reason)\W*)?", written):
        raise ApigoldError(
            "--accept needs a reason in your own words, such as who has stopped using the field: "
            "it is what a reviewer reads, now and years from now"
        )
    return written.strip()


def update_each(settings: Settings, workspace: Workspace, request: Request, accept: Acceptance | None) -> Outcome:
    """Update every project. Without `--accept`, an error in any project keeps all of them from being written."""

    projects = chosen_projects(settings)
    if len(projects) == 1:
        return merged_for(settings.projects, [update(projects[0], workspace, request, accept)])
    found, request = evaluate_each(projects, workspace, request, updating=True)
    failing = [each.decisions if each.errors else [] for each in found]
    if accept is None and any(failing):
        return merged_for(settings.projects, [checked("update", each, workspace) for each in found])
    globs, all_decisions = accept.only if accept else (), [decision for each in found for decision in each.decisions]
    is_chosen, again = chosen_by(globs, all_decisions), accepted_again(globs, all_decisions)
    others_remain = any(not is_chosen(error) for each in found for error in each.errors)
    outcomes = []
    for project, evaluation, decisions in zip(projects, found, failing, strict=True):
        reworded = [each for each in evaluation.decisions if each.change.key in again]
        only = [glob for glob in globs if named_by(glob, decisions) or accepted_named_by(glob, reworded)]
        if others_remain and only and any(move.origin == project.places for move in request.moves):
            raise ApigoldError(
                "a type moved between projects, so their goldens must be written together; "
                "fix or accept the other errors in the same run"
            )
        if others_remain and not only:
            outcomes.append(checked("update", evaluation, workspace))
        else:
            is_meant = decisions or reworded or not any(failing)
            its_acceptance = accept._replace(only=only, again=again) if accept and is_meant else None
            outcomes.append(update(project, workspace, request, its_acceptance))
    return merged_for(settings.projects, outcomes)


def update(settings: Settings, workspace: Workspace, request: Request, accept: Acceptance | None) -> Outcome:
    reason, folder = _checked_reason(accept.reason) if accept else "", settings.store.goldens
    if workspace.disk.kind(os.path.join(folder, names.PINS).rstrip("/")):
        # The update writes to the disk, so under `--staged` it must keep the pins that have not been staged yet.
        settings = settings._replace(schema=settings.schema._replace(pins_everything=True))
    with writer.sole_writer(folder):
        found = with_loosenings(evaluate(settings, workspace, request, updating=True), settings, workspace, request)
        notes, errors = found.notes, found.errors
        if errors and (accept is None or found.diff.new.snapshot.reservation_conflicts):
            return checked("update", found, workspace)
        again: Collection[ChangeKey] = ()
        decided = found
        if accept:
            is_chosen = chosen_by(accept.only, found.decisions)
            again = accepted_again(accept.only, found.decisions) if accept.again is None else accept.again
            again = set(again if can_reword(found) else ()) & {d.change.key for d in found.decisions if d.accepted}
            notes += _notes_on_accepting(found, again)
            decided = _accepting(found, reason, is_chosen, again)
            if not all(map(is_chosen, errors)):
                ledger = with_pending_acceptances(found.own_ledger, [e.change for e in errors if is_chosen(e)], reason)
                return _write_only_ledger(with_new_reason(ledger, found, again, reason), decided, workspace)
        for result in found.bases:
            require_current_names(settings.stored.data, result.schemas)
        notes += _damaged_files(errors)
        ledger = with_new_reason(updated_ledger(found, workspace, reason), found, again, reason)
        contents = _golden_contents(found) | changed_files(ledger, found.own_ledger, found.goldens)
        if contents and not (settings.store.existing_only or request.only):
            contents |= _options_mark(found)
        # A finding may point at a line of a golden, so locate the findings before the goldens are rewritten.
        outcome = findings_of("update", decided, workspace)
        report = write(contents, found.goldens, workspace)
    lost = added_in(found.own_ledger, ledger)
    notes += note("no longer retired, since the base never had them", retired_numbers(lost), most=20)
    if report.created or workspace.staged:
        notes += ignored_goldens(folder)
    report = report._replace(findings=outcome.report.findings, notes=outcome.report.notes)
    return outcome._replace(report=report).with_notes(notes)


def retired_numbers(ledger: Ledger) -> list[str]:
    return [f"{number} of {owner}" for owner, entries in ledger.items() for number in last_retired(entries)]


def _notes_on_accepting(found: CheckResult, again: Collection[ChangeKey]) -> tuple[str, ...]:
    if again:
        return note("the reason was replaced for", {symbol for _, symbol, _ in again}, most=5)
    if found.errors:
        return ()
    if can_reword(found) and any(each.accepted for each in found.decisions):
        return ("there was no error to accept; to replace the reason for a break, name the break with --only",)
    return ("there was no error to accept",)


def _damaged_files(accepted: Sequence[Decision]) -> tuple[str, ...]:
    files = {each.records.first.file for each in accepted if each.records and each.records.first}
    words = "a record that this schema cannot read stops the next check of its type, so migrate the damaged ones in"
    return note(words, files, most=5)


def _accepting(
    found: CheckResult, reason: str, is_chosen: Callable[[Decision], bool], again: Collection[ChangeKey]
) -> CheckResult:
    """Decide the chosen errors again with the reason from `--accept`. The breaks in `again` get that reason too."""
    results = []
    for result in found.bases:
        context = result.context._replace(accept_reason=reason)
        decisions = decided_again(result.decisions, context, lambda each: each.severity == "error" and is_chosen(each))
        reworded = (d._replace(accepted=reason) if d.accepted and d.change.key in again else d for d in decisions)
        results.append(result._replace(decisions=tuple(reworded)))
    return found._replace(bases=results)


def _write_only_ledger(ledger: Ledger, found: CheckResult, workspace: Workspace) -> Outcome:
    """Finish an update that accepts only some of the errors. New goldens would hide the others."""
    outcome = checked("update", found, workspace)
    written = write(changed_files(ledger, found.own_ledger, found.goldens), found.goldens, workspace)
    return outcome._replace(report=outcome.report._replace(created=written.created, rewritten=written.rewritten))


def write(contents: Mapping[str, bytes | None], goldens: StoredGoldens, workspace: Workspace) -> Report:
    """Write these files into the goldens folder, deleting those whose contents are None, and report what changed."""
    folder = goldens.folder.path
    stored_pins = pins.stored_pins(folder, workspace.disk)
    for path, old in (goldens.old_names | names.old_names_among(stored_pins)).items():
        contents = {path: text.as_plain_utf8(goldens.folder.read(old)), **contents, old: None}
    if workspace.disk.not_checked_out(
        os.path.join(folder, path) for path in (*contents, names.FORMAT_FILE) if contents
    ):
        command = shlex.join(["git", "sparse-checkout", "add", relative(folder, workspace.repository.top)])
        raise ApigoldError(f"{shown(folder)}: these goldens are outside the sparse checkout. Run: {command}")
    workspace.progress("writing", 0, 0)
    existed = {*goldens.digests, *goldens.ledger_digests, *stored_pins} - goldens.old_names.keys()
    writer.write(folder, contents, existed)
    kept = sorted(path for path, data in contents.items() if data is not None)
    return Report(
        created=in_project([path for path in kept if path not in existed], folder, workspace.project),
        rewritten=in_project([path for path in kept if path in existed], folder, workspace.project),
        removed=in_project(sorted(contents.keys() - set(kept)), folder, workspace.project),
    )


def _golden_contents(found: CheckResult) -> dict[str, bytes | None]:
    diff, schema = found.diff, found.diff.new.snapshot
    schema.preload([*diff.added, *diff.changed])
    contents: dict[str, bytes | None] = dict.fromkeys(found.stale_paths)
    for path, copies in (diff.missing | diff.changed).items():
        source = diff.new.stored_paths(path)[0]
        for stored in copies:
            data = schema.read(source)
            contents[stored] = data if stored == source else with_subject(data, names.subject_of(stored))
    return contents | dict(found.other_files)


def _options_mark(found: CheckResult) -> dict[str, bytes]:
    """Return the file which says that imported types' goldens keep their options, if this update makes that true.

    The goldens that lacked only the options for generated names were not stale, so they are returned with it.
    """
    if found.goldens.has_options_mark:
        return {}
    schema = found.diff.new.snapshot
    stored, current = ({p for p in side.digests if p.startswith(names.IMPORTS)} for side in (found.goldens, schema))
    skips_some = schema.partial and not stored <= current
    if not current or skips_some:
        return {}
    older = [path for path in stored & current if found.goldens.digests[path] != schema.digests[path]]
    return {path: schema.read(path) for path in older} | {names.OPTIONS_MARK: names.OPTIONS_MARK_TEXT}
