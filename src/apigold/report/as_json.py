"""Every finding, for programs. docs/formats.md describes the keys."""

import json

from apigold.engine.outcome import Outcome
from apigold.report import Style


def render(outcome: Outcome, style: Style) -> str:
    report = outcome.report
    findings = [vars(finding) | {"witness": finding.witness and vars(finding.witness)} for finding in report.findings]
    return json.dumps({"version": 1, "status": report.status, **vars(report), "findings": findings}, indent=2) + "\n"
