"""Every finding, for programs. docs/formats.md describes the keys."""

import json

from apigold.engine.outcome import Outcome
from apigold.report import Style


def render(outcome: Outcome, style: Style) -> str:
    report = outcome.report
    findings = [vars(finding) | {"witness": finding.witness and vars(finding.witness)} for finding in report.findings]
    verdict = {"status": report.status, "bump": None if outcome.action == "history" else report.bump}
    return json.dumps({"version": 1, **verdict, **vars(report), "findings": findings}, indent=2) + "\n"
