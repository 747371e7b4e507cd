"""Renders the report as SARIF 2.1.0, which code scanning services such as GitHub's read."""

import json
from typing import Any
from urllib.parse import quote

from apigold import __version__
from apigold.base.results import Finding
from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.edits import Edit
from apigold.rules.catalog import all_rules
from apigold.rules.rule import Rule

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_MOST_RELATED = 100
_STALE = Rule(
    id=wording.STALE_RULE,
    severity="error",
    summary="A golden is stale or missing",
    explanation="The goldens no longer match the schema, so the next change would be judged against the wrong version.",
    remedy="Run `apigold --update`, and commit the result.",
    before="",
    after="",
)
_VERSION = Rule(
    id=wording.VERSION_RULE,
    severity="error",
    summary="The version of a release promises more than the change keeps",
    explanation="Users upgrade without looking when semantic versioning tells them that it is safe.",
    remedy="Release under the version that the report names, or undo the change.",
    before="",
    after="",
)


def render(outcome: Outcome, style: Style) -> str:
    # GitHub ignores `suppressions` and raises an alert for every result, so only errors and warnings are results.
    edits = [edit for edit in wording.edits_and_stale_goldens(outcome, style) if edit.lead.severity != "info"]
    accepted = [finding for finding in outcome.report.findings if finding.accepted]
    known = all_rules() | {_STALE.id: _STALE, _VERSION.id: _VERSION}
    used = sorted({edit.lead.rule for edit in edits})
    run = {
        "tool": {"driver": {"name": "apigold", "version": __version__, "rules": [_rule(known[rule]) for rule in used]}},
        "columnKind": "unicodeCodePoints",
        "properties": {"accepted": [{"ruleId": f.rule, "symbol": f.symbol, "reason": f.accepted} for f in accepted]},
        "results": [
            _result(edit, used.index(edit.lead.rule), fingerprint, outcome)
            for edit, fingerprint in zip(edits, wording.fingerprints(edit.lead for edit in edits), strict=True)
        ],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, Any]:
    advice = f"{rule.explanation}\n\n{rule.remedy}".strip()
    return {
        "id": rule.id,
        "name": rule.id.title().replace("-", ""),
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation},
        "help": {"text": advice, "markdown": advice},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(edit: Edit, rule_index: int, fingerprint: str, outcome: Outcome) -> dict[str, Any]:
    finding = edit.lead
    related = [
        {"id": number, **_location(other, outcome), "message": _message(wording.printable(other.message))}
        for number, other in enumerate(edit.others[:_MOST_RELATED])
    ]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(wording.paragraph(edit, outcome)),
        "locations": [_location(finding, outcome)],
        "relatedLocations": related,
        "partialFingerprints": {"apigold/v1": fingerprint, "primaryLocationLineHash": f"{fingerprint[:16]}:1"},
        "suppressions": [],
        "properties": {"breaks": finding.breaks},
        **({"fixes": [_fix(edit, outcome)]} if finding.edit in outcome.suggestions else {}),
    }


def _fix(edit: Edit, outcome: Outcome) -> dict[str, Any]:
    """Return the edit's repair as a SARIF fix, whose regions all refer to the files as they are now."""
    by_file: dict[str, list[dict[str, Any]]] = {}
    for file, start, end, text in outcome.suggestions[edit.lead.edit]:
        region = {"startLine": start[0], "startColumn": start[1], "endLine": end[0], "endColumn": end[1]}
        by_file.setdefault(file, []).append({"deletedRegion": region, "insertedContent": {"text": text}})
    changes = [
        {"artifactLocation": _artifact(wording.path_from(outcome.top_level, file, outcome)), "replacements": listed}
        for file, listed in by_file.items()
    ]
    return {"description": _message(f"Repair {wording.printable(edit.lead.symbol)}"), "artifactChanges": changes}


def _artifact(path: str) -> dict[str, str]:
    return {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> dict[str, str]:
    """Return a SARIF message, escaping braces (SARIF's placeholders) and `[text](target)` (its links)."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(finding: Finding, outcome: Outcome) -> dict[str, Any]:
    artifact = _artifact(wording.path_in_repository(finding, outcome))
    line, column = finding.line or 1, finding.column or 1
    end = max(len(outcome.source_lines.get((finding.file, line), "").rstrip()), column) + 1
    region = {"startLine": line, "startColumn": column, "endLine": line, "endColumn": end}
    return {
        "physicalLocation": {"artifactLocation": artifact, "region": region},
        "logicalLocations": [{"fullyQualifiedName": finding.symbol}],
    }
