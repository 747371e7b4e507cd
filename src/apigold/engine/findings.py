"""Rulings as findings: each with its place in the source, and a witness where data fails."""

from collections.abc import Sequence

from apigold.base.breaks import by_level, damages_data
from apigold.base.results import LEVELS, SEVERITIES, Finding, Report, Witness
from apigold.engine.judgement import Judgement, Ruling
from apigold.engine.outcome import Action, Outcome
from apigold.engine.views import type_views
from apigold.files.tree import relative
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Location, Subject
from apigold.witness.search import find_witness

SourceLines = dict[tuple[str, int], str]


def outcome_of(action: Action, judgement: Judgement, workspace: Workspace, with_views: bool) -> Outcome:
    """`with_views` is for the reports that show both versions of each type."""
    findings, lines = _findings_of(judgement, workspace)
    return Outcome(
        action,
        Report(findings=findings),
        workspace.project,
        workspace.top_level,
        lines,
        type_views(judgement) if with_views else (),
        fixable=action != "diff" and any(ruling.change.reservation for ruling in judgement.errors),
        acceptable=not judgement.diff.new.snapshot.reservation_conflicts,
    )


def _findings_of(judgement: Judgement, workspace: Workspace) -> tuple[tuple[Finding, ...], SourceLines]:
    moves, new_name = judgement.comparison.moves, judgement.comparison.renames
    old_view, new_view = judgement.views
    changes = [ruling.change for ruling in judgement.rulings]
    now = [
        Subject(moves.get(c.file, c.file), new_name.get(c.symbol, c.symbol) if c.at is None else c.at) for c in changes
    ]
    located = new_view.locate(now)
    # What has no place in the new version is shown where it was.
    then = {subject: Subject(change.file, change.symbol) for subject, change in zip(now, changes, strict=True)}
    formerly = old_view.locate([then[subject] for subject in now if subject not in located])
    findings = []
    places = [located.get(subject) or formerly.get(then[subject]) for subject in now]
    for done, (ruling, place) in enumerate(zip(judgement.rulings, places, strict=True)):
        workspace.progress("proving", done, len(places))
        findings.append(finding_of(ruling, place, witness_for(ruling, judgement), workspace.project))
    return gravest_first(findings), source_lines(places, workspace.project)


def witness_for(ruling: Ruling, judgement: Judgement) -> Witness | None:
    if ruling.change.witness or not ruling.change.probes or not damages_data(ruling.change.breaks):
        return ruling.change.witness
    return find_witness(ruling.change, judgement.old, judgement.new)


def finding_of(ruling: Ruling, place: Location | None, witness: Witness | None, project: str) -> Finding:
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
    )


def gravest_first(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """The gravest first, so that a report that must leave some out keeps those that damage data."""

    def gravity(finding: Finding) -> tuple[int, int]:
        return SEVERITIES.index(finding.severity), (*LEVELS, None).index(finding.level)

    return tuple(sorted(findings, key=lambda f: (gravity(f), f.file, f.line or 0, f.symbol, f.rule, f.message)))


def source_lines(places: Sequence[Location | None], project: str) -> SourceLines:
    return {(relative(place.path, project), place.line): place.source_line for place in places if place}
