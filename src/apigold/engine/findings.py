"""Rulings as findings: each with its place in the source, and a witness where data fails."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from apigold.base.breaks import by_level, damages_data
from apigold.base.results import LEVELS, SEVERITIES, Finding, Report, Witness
from apigold.compare.change import Change
from apigold.engine.judging.judgement import Judgement, Ruling
from apigold.engine.judging.languages import language_notes
from apigold.engine.outcome import Action, Outcome, TypeView
from apigold.engine.views import type_views
from apigold.files.tree import relative
from apigold.project.workspace import Workspace
from apigold.rules.grouping import fix_of_edit
from apigold.store.snapshot import Location, Subject
from apigold.witness.search import find_witness
from apigold.witness.uses import TRIALS, find_witness_of_use

SourceLines = dict[tuple[str, int], str]


def outcome_of(action: Action, judgements: Sequence[Judgement], workspace: Workspace, with_views: bool) -> Outcome:
    """`with_views` is for the reports that show both versions of each type."""
    findings: list[Finding] = []
    lines: SourceLines = {}
    views: dict[str, TypeView] = {}
    for judgement in _each_change_once(judgements):
        found, its_lines = _findings_of(judgement, workspace)
        findings += found
        lines |= its_lines
        if with_views:
            views = {view.name: view for view in type_views(judgement)} | views
    errors = [ruling.change for judgement in judgements for ruling in judgement.errors]
    return Outcome(
        action,
        Report(findings=gravest_first(findings), notes=_about_languages(judgements, findings)),
        workspace.project,
        workspace.top_level,
        lines,
        tuple(views.values()),
        fixable=action != "diff" and any(change.reservation for change in errors),
        acceptable=not judgements[0].diff.new.snapshot.reservation_conflicts,
        baselines=tuple(dict.fromkeys(filter(None, (judgement.baseline for judgement in judgements)))),
    )


def _about_languages(judgements: Sequence[Judgement], findings: Sequence[Finding]) -> tuple[str, ...]:
    preferences = judgements[0].comparison.pair.schemas.preferences
    return () if preferences.languages else language_notes(findings, preferences.evidence)


def _each_change_once(judgements: Sequence[Judgement]) -> Sequence[Judgement]:
    """A change that several baselines show stays with the first under which it is gravest."""
    if len(judgements) == 1:
        return judgements
    kept: dict[object, Ruling] = {}
    for ruling in (ruling for judgement in judgements for ruling in judgement.rulings):
        key = (ruling.change.rule, ruling.change.symbol, ruling.change.message)
        if key not in kept or SEVERITIES.index(ruling.severity) < SEVERITIES.index(kept[key].severity):
            kept[key] = ruling
    chosen = set(map(id, kept.values()))
    return [each._replace(rulings=tuple(r for r in each.rulings if id(r) in chosen)) for each in judgements]


def _findings_of(judgement: Judgement, workspace: Workspace) -> tuple[list[Finding], SourceLines]:
    moves, new_name = judgement.comparison.moves, judgement.comparison.renames
    old_view, new_view = judgement.views
    rulings = with_fixes_of_edits(judgement.rulings)
    changes = [ruling.change for ruling in rulings]
    now = [
        Subject(moves.get(c.file, c.file), new_name.get(c.symbol, c.symbol) if c.at is None else c.at) for c in changes
    ]
    located = new_view.locate(now)
    # What has no place in the new version is shown where it was.
    then = {subject: Subject(change.file, change.symbol) for subject, change in zip(now, changes, strict=True)}
    formerly = old_view.locate([then[subject] for subject in now if subject not in located])
    findings = []
    places = [located.get(subject) or formerly.get(then[subject]) for subject in now]
    for done, (ruling, place) in enumerate(zip(rulings, places, strict=True)):
        workspace.progress("proving", done, len(places))
        finding = finding_of(ruling, place, witness_for(ruling, judgement), workspace.project, judgement.baseline)
        findings.append(_with_names(finding, ruling.change, judgement))
    return findings, source_lines(places, workspace.project)


def with_fixes_of_edits(rulings: Sequence[Ruling]) -> list[Ruling]:
    """Each cause gets the fix for those of its edit's changes that do not pass."""
    failing: dict[str, list[Change]] = {}
    for ruling in rulings:
        if ruling.change.joined_by and ruling.severity != "info":
            failing.setdefault(ruling.change.edit, []).append(ruling.change)
    completed = []
    for ruling in rulings:
        change = ruling.change
        if not change.joined_by and change.edit in failing:
            followers = failing[change.edit]
            # What was accepted stays, so the rest is mended without it.
            fix = fix_of_edit(followers[0], followers[1:]) if ruling.accepted else fix_of_edit(change, followers)
            change = change._replace(fix=fix)
        completed.append(ruling._replace(change=change))
    return completed


def _with_names(finding: Finding, change: Change, judgement: Judgement) -> Finding:
    """With its package and its former name."""
    file = judgement.new.file(change.file) or judgement.old.file(change.file)
    package = file.package if file else finding.package
    former = change.former or change.old_symbol or judgement.comparison.pair.schemas.old_name(change.symbol)
    return replace(finding, package=package, former=None if former == change.symbol else former)


def witness_for(ruling: Ruling, judgement: Judgement) -> Witness | None:
    if ruling.change.witness or not ruling.change.probes or not damages_data(ruling.change.breaks):
        return ruling.change.witness
    find = find_witness_of_use if ruling.change.rule in TRIALS else find_witness
    return find(ruling.change, judgement.old, judgement.new)


def finding_of(
    ruling: Ruling, place: Location | None, witness: Witness | None, project: str, baseline: str | None = None
) -> Finding:
    change, breaks = ruling.change, by_level(ruling.change.breaks)
    return Finding(
        rule=change.rule,
        severity=ruling.severity,
        symbol=change.symbol,
        level=next(iter(breaks), None),
        breaks=breaks,
        file=relative(place.path, project) if place else change.file,
        line=place.line if place else None,
        column=place.column if place else None,
        message=change.message,
        fix=change.fix,
        accepted=ruling.accepted,
        witness=witness,
        languages=change.languages,
        records=change.records,
        baseline=change.rival_branch or baseline,
        edit=change.edit,
        is_cause=change.joined_by is None,
        # By convention a package is in lower case and a type is not. That has to do where the file has no golden.
        package=".".join(takewhile(str.islower, change.symbol.split(".")[:-1])),
        kind=change.kind,
        decided_by=None if ruling.accepted else change.setting,
    )


def gravest_first(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """The gravest first, so that a report that must leave some out keeps those that damage data."""

    def gravity(finding: Finding) -> tuple[int, int]:
        return SEVERITIES.index(finding.severity), (*LEVELS, None).index(finding.level)

    return tuple(sorted(findings, key=lambda f: (gravity(f), f.file, f.line or 0, f.symbol, f.rule, f.message)))


def source_lines(places: Sequence[Location | None], project: str) -> SourceLines:
    paths = {path: relative(path, project) for path in {place.path for place in places if place}}
    return {(paths[place.path], place.line): place.source_line for place in places if place}
