"""Rulings as findings: each with its place in the source, and a witness where data fails."""

from collections.abc import Sequence

from apigold import policy
from apigold.engine.judge import Judgement, Ruling
from apigold.files.tree import relative
from apigold.results import LEVELS, SEVERITIES, Finding, Witness
from apigold.store.snapshot import Location, Subject
from apigold.workspace import Workspace

SourceLines = dict[tuple[str, int], str]


def findings_of(judgement: Judgement, workspace: Workspace) -> tuple[tuple[Finding, ...], SourceLines]:
    moves, new_name = judgement.comparison.moves, judgement.comparison.renames
    changes = [ruling.change for ruling in judgement.rulings]
    now = [
        Subject(moves.get(c.file, c.file), new_name.get(c.symbol, c.symbol) if c.at is None else c.at) for c in changes
    ]
    located = judgement.delta.new.locate(now)
    # What has no place in the new version is shown where it was.
    then = {subject: Subject(change.file, change.symbol) for subject, change in zip(now, changes, strict=True)}
    formerly = judgement.delta.old.locate([then[subject] for subject in now if subject not in located])
    findings = []
    places = [located.get(subject) or formerly.get(then[subject]) for subject in now]
    for done, (ruling, place) in enumerate(zip(judgement.rulings, places, strict=True)):
        workspace.progress("proving", done, len(places))
        findings.append(finding_of(ruling, place, witness_for(ruling, judgement), workspace.project))
    return in_order(findings), source_lines(places, workspace.project)


def witness_for(ruling: Ruling, judgement: Judgement) -> Witness | None:
    if not ruling.change.probes or not any(direction for _, direction in ruling.change.breaks):
        return None
    from apigold.witness.search import find_witness

    return find_witness(ruling.change, judgement.old, judgement.new)


def finding_of(ruling: Ruling, place: Location | None, witness: Witness | None, project: str) -> Finding:
    change, breaks = ruling.change, policy.by_level(ruling.change.breaks)
    return Finding(
        rule=change.rule.id,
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
    )


def in_order(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """The gravest first, so that a report that must leave some out keeps those that damage data."""

    def gravity(finding: Finding) -> tuple[int, int]:
        return SEVERITIES.index(finding.severity), (*LEVELS, None).index(finding.level)

    return tuple(sorted(findings, key=lambda f: (gravity(f), f.file, f.line or 0, f.symbol, f.rule, f.message)))


def source_lines(places: Sequence[Location | None], project: str) -> SourceLines:
    return {(relative(place.path, project), place.line): place.source_line for place in places if place}
