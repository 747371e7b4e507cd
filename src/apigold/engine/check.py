"""`apigold check`: judge the schema, and say which goldens are stale."""

import os
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from apigold.config import Settings
from apigold.engine.notes import ignored_goldens
from apigold.engine.survey import Request, Survey, survey
from apigold.files.tree import relative
from apigold.outcome import Action, Extra, Outcome
from apigold.results import Report
from apigold.store import names
from apigold.workspace import Workspace

if TYPE_CHECKING:
    from apigold.engine.judge import Judgement


def check(settings: Settings, workspace: Workspace, request: Request, extras: Collection[Extra] = ()) -> Outcome:
    found = survey(settings, workspace, request, updating=False)
    if request.staged and found.delta.added:
        found = found._replace(notes=found.notes + ignored_goldens(settings))
    return checked(found, settings, workspace, extras)


def checked(found: Survey, settings: Settings, workspace: Workspace, extras: Collection[Extra]) -> Outcome:
    outcome = outcome_of("check", found.judgement, workspace, extras)
    stale = [*stale_goldens(found, settings), *_stale_ledger(found)]
    notes = found.notes
    if os.path.isdir(os.path.join(settings.goldens, names.STAGE)):
        notes += ("an update was cut short, or is running; the next --update finishes it",)
    if "diffs" in extras:
        from apigold.engine.views import stale_diffs

        diffs = stale_diffs(found.delta)
        outcome = outcome._replace(stale_diffs=dict(zip(in_project(diffs, settings), diffs.values(), strict=True)))
    return outcome._replace(report=replace(outcome.report, stale=in_project(sorted(stale), settings), notes=notes))


def outcome_of(
    action: Action, judgement: "Judgement | None", workspace: Workspace, extras: Collection[Extra]
) -> Outcome:
    outcome = Outcome(action, Report(), workspace.project, workspace.top_level)
    if judgement is None or not judgement.rulings:
        return outcome
    from apigold.engine.findings import findings_of

    findings, source_lines = findings_of(judgement, workspace)
    if "views" in extras:
        from apigold.engine.views import type_views

        outcome = outcome._replace(views=type_views(judgement))
    return outcome._replace(
        report=Report(findings=findings),
        source_lines=source_lines,
        fixable=action != "diff" and any(ruling.change.reservation for ruling in judgement.errors),
        acceptable=not judgement.delta.new.snapshot.refused,
    )


def stale_goldens(found: Survey, settings: Settings) -> list[str]:
    delta = found.delta
    lacks_format = not found.goldens.has_format_file and not settings.existing_only
    stored = [copy for path in (*delta.changed, *delta.removed) for copy in delta.old.differing[path]]
    return [*stored, *delta.added, *[names.FORMAT_FILE] * lacks_format]


def in_project(paths: Collection[str], settings: Settings) -> tuple[str, ...]:
    folder = relative(settings.goldens, settings.project)
    return tuple(path if folder == "." else f"{folder}/{path}" for path in paths)


def _stale_ledger(found: Survey) -> list[str]:
    if found.judgement is None:
        return []
    from apigold import ledger
    from apigold.engine.bookkeeping import with_retirements
    from apigold.store.ledger_files import path_of

    # The updates that accepted a change retired what each of its steps freed, which need not be what their sum does.
    judgement = found.judgement._replace(rulings=tuple(r for r in found.judgement.rulings if not r.accepted))
    needed = with_retirements(ledger.merge(judgement.ledger, found.ledger), judgement)
    return [path_of(owner) for owner in ledger.added_in(needed, found.ledger)]
