"""Runs a command on every project of a config, and merges the results into one report."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from apigold.base.errors import ApigoldError
from apigold.commands.check import checked
from apigold.commands.merging import merged_for
from apigold.commands.outside import edited_outside_sources
from apigold.engine.bases.dropped_projects import dropped_projects, successor_of
from apigold.engine.bases.moves import Compared, find_moves
from apigold.engine.evaluation import Request, evaluate
from apigold.engine.loosening import with_loosenings
from apigold.engine.outcome import Extra, Outcome
from apigold.engine.results import CheckResult
from apigold.files.git.tree import GitTree
from apigold.files.tree import is_within, relative, shown
from apigold.loading.load import is_whole_commit
from apigold.project import globs
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.store.stored_goldens import StoredGoldens

if TYPE_CHECKING:
    from apigold.commands.update import Acceptance


def for_each(settings: Settings, run: Callable[[Settings], Outcome]) -> Outcome:
    return merged_for(settings.projects, [run(project) for project in chosen_projects(settings)])


def check_each(settings: Settings, workspace: Workspace, request: Request, extras: Collection[Extra] = ()) -> Outcome:
    projects = chosen_projects(settings)
    found, request = evaluate_each(projects, workspace, request, updating=False)
    found = [with_loosenings(each, p, workspace, request) for each, p in zip(found, projects, strict=True)]
    outcomes = [checked(each, p.store, workspace, extras) for each, p in zip(found, projects, strict=True)]
    return merged_for(settings.projects, outcomes).with_notes(
        after=edited_outside_sources(settings, workspace, request.staged)
    )


def evaluate_each(
    projects: Sequence[Settings], workspace: Workspace, request: Request, updating: bool
) -> tuple[list[CheckResult], Request]:
    """Evaluate the projects, and again if types moved between them. The request that is returned has those moves."""
    found = [evaluate(project, workspace, request, updating) for project in projects]
    compared = [Compared(p, e.goldens, e.diff.new.snapshot, e.diffs) for p, e in zip(projects, found, strict=True)]
    if len(projects) > 1 and (moves := find_moves(compared, workspace)):
        request = request._replace(moves=moves)
        found = [evaluate(project, workspace, request, updating) for project in projects]
    return found, request


def chosen_projects(settings: Settings) -> list[Settings]:
    """Return the projects to run. If the command line names paths, those are the projects that contain them."""
    if not settings.others or not settings.given_sources:
        return list(settings.projects)
    chosen, unclaimed = [], list(settings.given_sources)
    for project in settings.projects:
        sources = project.schema.sources
        covering = [given for given in settings.given_sources if any(is_within(source, given) for source in sources)]
        parts = [given for given in settings.given_sources if _is_part(given, project)]
        if sources and all(any(is_within(source, given) for given in covering) for source in sources):
            chosen.append(project._replace(given_sources=()))
        elif own := (*parts, *(source for source in sources if any(is_within(source, g) for g in covering))):
            chosen.append(project._replace(given_sources=tuple(dict.fromkeys(own))))
        unclaimed = [given for given in unclaimed if given not in (*covering, *parts)]
    if unclaimed and chosen:
        raise ApigoldError(f"{shown(unclaimed[0])}: belongs to no project of {shown(settings.config_file or '')}")
    return chosen or [settings]


def _is_part(path: str, project: Settings) -> bool:
    is_excluded = globs.matches(relative(path, project.project), project.schema.exclude)
    return not is_excluded and any(is_within(path, source) for source in project.schema.sources)


def update_each(
    settings: Settings,
    workspace: Workspace,
    request: Request,
    accept: "Acceptance | None",
    extras: Collection[Extra] = (),
) -> Outcome:
    """Update every project. Without `--accept`, an error in any project keeps all of them from being written."""
    from apigold.commands.choosing import accepted_again, accepted_named_by, chosen_by, named_by
    from apigold.commands.update import update

    projects = chosen_projects(settings)
    if len(projects) == 1:
        return merged_for(settings.projects, [update(projects[0], workspace, request, accept, extras)])
    found, request = evaluate_each(projects, workspace, request, updating=True)
    failing = [each.decisions if each.errors else [] for each in found]
    if accept is None and any(failing):
        outcomes = [checked(each, p.store, workspace, extras) for each, p in zip(found, projects, strict=True)]
        return merged_for(settings.projects, outcomes)._replace(action="update")
    globs, all_decisions = accept.only if accept else (), [decision for each in found for decision in each.decisions]
    is_chosen, again = chosen_by(globs, all_decisions), accepted_again(globs, all_decisions)
    others_remain = any(not is_chosen(error) for each in found for error in each.errors)
    outcomes = []
    for project, evaluation, decisions in zip(projects, found, failing, strict=True):
        reworded = [each for each in evaluation.decisions if each.change.key in again]
        only = [glob for glob in globs if named_by(glob, decisions) or accepted_named_by(glob, reworded)]
        if others_remain and only and any(move.origin == project for move in request.moves):
            raise ApigoldError(
                "a type moved between projects, so their goldens must be written together; "
                "fix or accept the other errors in the same run"
            )
        if others_remain and not only:
            outcomes.append(checked(evaluation, project.store, workspace, extras))
        else:
            is_meant = decisions or reworded or not any(failing)
            its_acceptance = accept._replace(only=only, again=again) if accept and is_meant else None
            outcomes.append(update(project, workspace, request, its_acceptance, extras))
    return merged_for(settings.projects, outcomes)._replace(action="update")


def diff_each(settings: Settings, workspace: Workspace, extras: Collection[Extra] = ()) -> Outcome:
    """Run `diff` for each project if both sides are whole versions of the repository, and otherwise only once."""
    from apigold.commands.diff import diff, diff_projects

    old_source, new_source = settings.given_sources
    if not is_whole_commit(old_source) or not (is_whole_commit(new_source) or new_source == settings.project):
        return diff(settings, workspace, extras)
    old_ref = old_source.removeprefix("git:")
    old = workspace.git_tree(workspace.refs.require_commit(old_ref), old_ref)
    projects, notes = [], []
    for project in settings.projects:
        sources = settings.given_sources
        if (
            project.schema.sources
            and not all(map(old.kind, project.schema.sources))
            and old.kind(project.store.goldens)
        ):
            # The sources moved, so use the old goldens.
            sources = _goldens_in(old, project.store.goldens), sources[1]
        elif project.name and not any(map(old.kind, project.schema.sources)):
            notes.append(f"{old_ref} has no project {project.name} yet")
            continue
        projects.append(project._replace(given_sources=sources))
    outcomes = diff_projects(projects, workspace, extras)
    outcomes[-1] = outcomes[-1].with_notes(after=notes)
    for folder in dropped_projects(settings.goldens_of_all, old):
        successor_folder = successor_of(StoredGoldens(old.folder(folder)), settings.goldens_of_all, workspace.disk)
        successor = next(project for project in settings.projects if project.store.goldens == successor_folder)
        outcome = diff(
            successor._replace(given_sources=(_goldens_in(old, folder), settings.given_sources[1])), workspace, extras
        )
        # The removed project's goldens lack the other project's own types, so do not report those as additions.
        breaks = tuple(finding for finding in outcome.report.findings if finding.level or finding.severity != "info")
        outcomes.append(outcome._replace(report=replace(outcome.report, findings=breaks)))
    return merged_for(settings.projects, outcomes)


def _goldens_in(commit: GitTree, folder: str) -> str:
    return f"git:{commit.name}:{commit.name_in_git(folder)}"
