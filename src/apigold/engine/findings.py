"""Turns decisions into the public findings, by adding the place in the source, the fix, and a sample that fails."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import takewhile

from apigold.base.breaks import by_level, damages_data
from apigold.base.results import SEVERITIES, Finding, Report, Witness, harm_rank
from apigold.compare.change import Change, ChangeKey
from apigold.compare.pair import Schemas
from apigold.engine.judging.decision import Decision, with_fix_that_passes
from apigold.engine.judging.languages import language_notes
from apigold.engine.outcome import Action, Outcome, TypeView
from apigold.engine.results import BaseResult
from apigold.files.tree import relative
from apigold.project.workspace import Workspace
from apigold.rules.catalog import rule_named
from apigold.rules.headings import Judged, Placement, place_under_headings
from apigold.store.snapshot import Location, Subject
from apigold.witness.search import find_witness

SourceLines = dict[tuple[str, int], str]


def outcome_of(action: Action, results: Sequence[BaseResult], workspace: Workspace) -> Outcome:
    """Return the findings against all bases."""
    findings: list[Finding] = []
    searches: dict[int, Callable[[], Witness | None]] = {}  # By the `id` of the finding.
    lines: SourceLines = {}
    views: dict[str, TypeView] = {}
    for result, decisions in zip(results, _each_change_once(results), strict=True):
        places, placements = _places(decisions, result), _placements(decisions, result)
        for decision, place, placement in zip(decisions, places, placements, strict=True):
            findings.append(finding := finding_of(decision, place, None, workspace.project, placement, result))
            searches[id(finding)] = partial(witness_for, decision.change, result.schemas)
        lines |= source_lines(places, workspace.project)
        if "views" in workspace.extras:
            from apigold.engine.views import type_views

            views = {view.name: view for view in type_views(result)} | views
    preferences = results[0].schemas.preferences
    notes = () if preferences.languages else language_notes(findings, preferences.evidence)
    return Outcome(
        action,
        Report(findings=_with_witnesses(gravest_first(findings), searches, workspace), notes=notes),
        workspace.project,
        workspace.top_level,
        lines,
        tuple(views.values()),
        fixable=action != "diff"
        and any(_is_repairable(error, result) for result in results for error in result.errors),
        acceptable=not results[0].diff.new.snapshot.reservation_conflicts,
        baselines=tuple(dict.fromkeys(result.ref for result in results if result.ref)),
    )


def _with_witnesses(
    findings: Sequence[Finding], searches: Mapping[int, Callable[[], Witness | None]], workspace: Workspace
) -> tuple[Finding, ...]:
    """Return the findings with the witnesses that the report can show. Searching for the others would be slow."""
    groups, proved = workspace.groups_to_prove(findings), {}
    for done, group in enumerate(groups):
        workspace.progress("proving", done, len(groups))
        for finding in group:
            if witness := searches[id(finding)]():
                proved[id(finding)] = finding._replace(witness=witness)
                break
    return tuple(proved.get(id(finding), finding) for finding in findings)


def _is_repairable(error: Decision, result: BaseResult) -> bool:
    repair = error.change.repair
    return bool(repair and result.diff.new.snapshot.source_path(repair.file))


def _each_change_once(results: Sequence[BaseResult]) -> list[Sequence[Decision]]:
    """Return each base's decisions. A change that several bases show is kept only where it is most severe."""
    kept: dict[ChangeKey, Decision] = {}
    for decision in (decision for result in results for decision in result.decisions):
        earlier = kept.setdefault(decision.change.key, decision)
        if SEVERITIES.index(decision.severity) < SEVERITIES.index(earlier.severity):
            kept[decision.change.key] = decision
    return [[each for each in result.decisions if kept[each.change.key] is each] for result in results]


def _places(decisions: Sequence[Decision], result: BaseResult) -> list[Location | None]:
    """Locate each change in the new version, or in the old version if it is about something that was removed."""
    new_file, new_name = result.comparison.pair.moves, result.schemas.renames
    old_view, new_view = result.views
    changes = [decision.change for decision in decisions]
    now = [
        Subject(new_file.get(c.file, c.file), new_name.get(c.symbol, c.symbol) if c.at is None else c.at)
        for c in changes
    ]
    located = new_view.locate(now)
    then = {subject: Subject(change.file, change.symbol) for subject, change in zip(now, changes, strict=True)}
    formerly = old_view.locate([then[subject] for subject in now if subject not in located])
    return [located.get(subject) or formerly.get(then[subject]) for subject in now]


def _placements(decisions: Sequence[Decision], result: BaseResult) -> list[Placement]:
    def damages_records(decision: Decision) -> bool:
        is_break = decision.severity == "error" or decision.accepted
        return bool(is_break and decision.records and decision.records.damaged)

    judged = [
        Judged(
            with_fix_that_passes(each, result.context), each.edit, each.severity, each.accepted, damages_records(each)
        )
        for each in decisions
    ]
    return place_under_headings(judged, result.schemas)


def witness_for(change: Change, schemas: Schemas) -> Witness | None:
    """Return a sample message that shows how the change damages data, if one can be found."""
    if change.witness or not change.probes or not damages_data(change.breaks):
        return change.witness
    if rule_named(change.rule).used_as:
        from apigold.witness.uses import find_witness_of_use

        return find_witness_of_use(change, schemas.old, schemas.new)
    return find_witness(change, schemas.old, schemas.new)


def finding_of(
    decision: Decision,
    place: Location | None,
    witness: Witness | None,
    project: str,
    placement: Placement | None = None,
    result: BaseResult | None = None,
) -> Finding:
    change, breaks = decision.change, by_level(decision.change.breaks)
    placement = placement or Placement(decision.edit.key, decision.edit.link is None, None)
    file = former = None
    if result:
        file = result.schemas.new.file(change.file) or result.schemas.old.file(change.file)
        former = change.former or change.old_symbol or result.schemas.old_name(change.symbol)
    return Finding(
        rule=change.rule,
        severity=decision.severity,
        symbol=change.symbol,
        level=next(iter(breaks), None),
        breaks=breaks,
        file=relative(place.path, project) if place else change.file,
        line=place.line if place else None,
        column=place.column if place else None,
        message=change.message + decision.edit.extent,
        fix=placement.fix,
        accepted=decision.accepted,
        witness=witness,
        languages=decision.languages,
        records=decision.records,
        baseline=change.circumstances.rival_branch or (result.ref if result else None),
        edit=placement.key,
        is_cause=placement.is_cause,
        # If the file has no golden to say what its package is, take the symbol's leading lower-case parts.
        package=file.package if file else ".".join(takewhile(str.islower, change.symbol.split(".")[:-1])),
        former=None if former == change.symbol else former,
        kind=change.kind,
        decided_by=decision.setting,
        released=decision.released,
        is_unreleased=decision.is_unreleased,
    )


def gravest_first(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Sort by severity and then by harm, so that a report that is cut short keeps the findings that damage data."""

    def gravity(finding: Finding) -> tuple[int, int]:
        return SEVERITIES.index(finding.severity), harm_rank(finding)

    return tuple(sorted(findings, key=lambda f: (gravity(f), f.file, f.line or 0, f.symbol, f.rule, f.message)))


def source_lines(places: Sequence[Location | None], project: str) -> SourceLines:
    paths = {path: relative(path, project) for path in {place.path for place in places if place}}
    return {(paths[place.path], place.line): place.source_line for place in places if place}
