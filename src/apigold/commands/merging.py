"""Merges the outcomes of several projects into one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from apigold.base.results import SEVERITIES, Finding, Report
from apigold.engine.outcome import Outcome
from apigold.project.settings import Settings

_TEXT_LISTS = ("stale", "created", "rewritten", "removed", "notes")


def merged_for(projects: Sequence[Settings], outcomes: Sequence[Outcome]) -> Outcome:
    """Merge the outcomes. Keep a note that a setting matches nothing only if every project that has it agrees."""
    outcome = _merged(outcomes)
    if len(projects) == 1:
        return outcome
    from apigold.engine.overrides.unmatched import possible_notes

    having = Counter(note for project in projects for note in possible_notes(project.policy))
    saying = Counter(note for each in outcomes for note in each.report.notes)
    notes = tuple(note for note in outcome.report.notes if saying[note] >= having[note])
    return outcome._replace(report=outcome.report._replace(notes=notes))


def _merged(outcomes: Sequence[Outcome]) -> Outcome:
    """Combine the outcomes of several projects. A finding in a file that two projects guard is listed once."""
    if len(outcomes) == 1:
        return outcomes[0]
    reports = [outcome.report for outcome in outcomes]
    findings: dict[object, Finding] = {}
    for index, report in enumerate(reports):
        for finding in report.findings:
            key = (finding.rule, finding.symbol, finding.file, finding.line, finding.message, finding.severity)
            findings.setdefault(key, finding._replace(edit=_own_key(finding.edit, index)))
    lists: dict[str, Any] = {
        name: tuple(dict.fromkeys(item for report in reports for item in getattr(report, name))) for name in _TEXT_LISTS
    }
    gravest_first = sorted(findings.values(), key=lambda finding: SEVERITIES.index(finding.severity))
    return outcomes[0]._replace(
        report=Report(findings=tuple(gravest_first), **lists),
        source_lines={place: line for outcome in outcomes for place, line in outcome.source_lines.items()},
        views=tuple({view.name: view for outcome in reversed(outcomes) for view in outcome.views}.values()),
        stale_diffs={path: diff for outcome in outcomes for path, diff in outcome.stale_diffs.items()},
        undone_reuses=frozenset(
            _own_key(edit, index) for index, outcome in enumerate(outcomes) for edit in outcome.undone_reuses
        ),
        suggestions={
            _own_key(edit, index): changes
            for index, outcome in enumerate(outcomes)
            for edit, changes in outcome.suggestions.items()
        },
        fixable=any(outcome.fixable for outcome in outcomes),
        acceptable=all(outcome.acceptable for outcome in outcomes),
        baselines=tuple(dict.fromkeys(name for outcome in outcomes for name in outcome.baselines)),
    )


def _own_key(edit: str, project_index: int) -> str:
    """Prefix an edit's key with its project's number, so that edits in different projects are not grouped."""
    return f"{project_index}:{edit}" if project_index else edit
