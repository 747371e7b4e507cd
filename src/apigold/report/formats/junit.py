"""Renders the report as JUnit XML. Each edit is a test case, which fails if the edit is an error."""

from collections import Counter
from xml.etree import ElementTree

from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.wording import printable


def render(outcome: Outcome, style: Style) -> str:
    edits = wording.edits_and_stale_goldens(outcome, style)
    failures = sum(edit.verdict == "error" for edit in edits)
    counts = {"name": "apigold", "tests": str(len(edits) or 1), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, skipped="0", time="0")
    seen: Counter[str] = Counter()
    for edit in edits:
        finding = edit.lead
        seen[name := printable(f"{finding.symbol} [{finding.rule}]")] += 1
        file = printable(wording.path_in_repository(finding, outcome))
        if seen[name] > 1:  # Number the duplicates, since JUnit viewers drop a second case with the same name.
            name += f" ({seen[name]})"
        case = ElementTree.SubElement(suite, "testcase", classname=file, name=name, file=file, time="0")
        if finding.line:
            case.set("line", str(finding.line))
        if finding.severity == "error":
            body = ElementTree.SubElement(case, "failure", type=finding.rule, message=printable(finding.message))
        else:
            body = ElementTree.SubElement(case, "system-out")
        # Break up `[[ATTACHMENT`, which would tell Jenkins and GitLab to attach a file to the test case.
        body.text = wording.paragraph(edit, outcome).replace("[[ATTACHMENT", "[ [ATTACHMENT")
    if not edits:  # Add a passing case, since some viewers treat a report without cases as a failure.
        ElementTree.SubElement(suite, "testcase", classname="apigold", name="no changes", time="0")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
