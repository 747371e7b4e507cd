"""`apigold check`: judge the schema, and say which goldens are stale."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain

from apigold.base.results import Report
from apigold.engine.evaluation import Evaluation, Request, evaluate
from apigold.engine.golden_diff import GoldenDiff
from apigold.engine.loosening import with_loosenings
from apigold.engine.notes import ignored_goldens
from apigold.engine.outcome import Extra, Outcome
from apigold.files import text
from apigold.files.tree import relative
from apigold.project.settings import GoldenSettings, Settings
from apigold.project.workspace import Workspace
from apigold.store import names


def check(settings: Settings, workspace: Workspace, request: Request, extras: Collection[Extra] = ()) -> Outcome:
    found = evaluate(settings, workspace, request, updating=False)
    return checked(with_loosenings(found, settings, workspace, request), settings.store, workspace, extras)


def checked(found: Evaluation, store: GoldenSettings, workspace: Workspace, extras: Collection[Extra]) -> Outcome:
    stale, notes = stale_goldens(found, store.existing_only), found.notes
    if found.diff.added and workspace.tree.is_git:
        notes += ignored_goldens(store.goldens)
    if found.verdict:
        outcome = found.verdict.outcome("check", workspace, "views" in extras)
        stale += found.verdict.stale_ledger_paths()
    else:
        outcome = Outcome("check", Report(), workspace.project, workspace.top_level)
    if os.path.isdir(os.path.join(store.goldens, names.STAGE)):
        notes += ("an update was cut short, or is running; the next --update finishes it",)
    if "diffs" in extras:
        diffs = _stale_diffs(found.diff)
        paths = in_project(diffs, store.goldens, workspace.project)
        outcome = outcome._replace(stale_diffs=dict(zip(paths, diffs.values(), strict=True)))
    stale_paths = in_project(sorted(stale), store.goldens, workspace.project)
    return outcome._replace(report=replace(outcome.report, stale=stale_paths, notes=(*notes, *outcome.report.notes)))


def stale_goldens(found: Evaluation, existing_only: bool) -> list[str]:
    stale = [*chain.from_iterable(found.diff.outdated.values()), *found.diff.added, *found.pins]
    if not found.goldens.has_format_file and not existing_only:
        stale.append(names.FORMAT_FILE)
    return stale


def in_project(paths: Iterable[str], goldens_folder: str, project: str) -> tuple[str, ...]:
    folder = relative(goldens_folder, project)
    return tuple(path if folder == "." else f"{folder}/{path}" for path in paths)


def _stale_diffs(diff: GoldenDiff) -> dict[str, str]:
    """For each golden that would be rewritten, by its stored path."""
    import difflib

    diffs = {}
    for path, copies in diff.changed.items():
        new = text.decode(diff.new.snapshot.read(diff.new.stored_paths(path)[0])).split("\n")
        for stored in copies:
            old = text.decode(diff.old.snapshot.read(stored)).split("\n")
            # An aliased golden keeps its own first line, which is its name.
            lines = difflib.unified_diff(old, new if stored == path else old[:1] + new[1:], lineterm="")
            diffs[stored] = "\n".join(list(lines)[2:])
    return diffs
