"""A GitLab Code Quality report. Compatible changes are no issues, and are left out."""

import json

from apigold.engine.outcome import Outcome
from apigold.report import Style, wording

_SEVERITIES = {"error": "critical", "warning": "minor", "accepted": "info"}


def render(outcome: Outcome, style: Style) -> str:
    findings = wording.with_stale(outcome, style)
    issues = [
        {
            "type": "issue",
            "check_name": finding.rule,
            "description": wording.printable(
                f"{finding.message} (accepted: {finding.accepted})" if finding.accepted else finding.message
            ),
            "categories": ["Compatibility"],
            "severity": _SEVERITIES[wording.kind_of(finding)],
            "fingerprint": fingerprint,
            "location": {"path": wording.path_in_repository(finding, outcome), "lines": {"begin": finding.line or 1}},
        }
        for finding, fingerprint in zip(findings, wording.fingerprints(findings), strict=True)
        if wording.kind_of(finding) in _SEVERITIES
    ]
    return json.dumps(issues, indent=2) + "\n"
