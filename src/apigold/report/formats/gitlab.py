"""Renders a GitLab Code Quality report, which has an issue for each error, warning and accepted break."""

import json

from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.edits import Edit

_SEVERITIES = {"error": "critical", "warning": "minor", "accepted": "info"}


def render(outcome: Outcome, style: Style) -> str:
    edits = wording.edits_and_stale_goldens(outcome, style)
    issues = [
        {
            "type": "issue",
            "check_name": edit.lead.rule,
            "description": wording.printable(_description(edit)),
            "categories": ["Compatibility"],
            "severity": _SEVERITIES[edit.verdict],
            "fingerprint": fingerprint,
            "location": {
                "path": wording.path_in_repository(edit.lead, outcome),
                "lines": {"begin": edit.lead.line or 1},
            },
        }
        for edit, fingerprint in zip(edits, wording.fingerprints(edit.lead for edit in edits), strict=True)
        if edit.verdict in _SEVERITIES
    ]
    return json.dumps(issues, indent=2) + "\n"


def _description(edit: Edit) -> str:
    sentence = "; ".join(
        [edit.lead.message, *(text for _, text in wording.other_findings(edit)), *wording.records_lines(edit)]
    )
    return f"{sentence} (accepted: {edit.lead.accepted})" if edit.lead.accepted else sentence
