"""JUnit XML: a test case for each edit, which fails if it is an error."""

from collections import Counter
from xml.etree import ElementTree

from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.wording import printable


def render(outcome: Outcome, style: Style) -> str:
    edits = wording.with_stale(outcome, style)
    failures = sum(edit.verdict == "error" for edit in edits)
    counts = {"name": "apigold", "tests": str(len(edits) or 1), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, skipped="0", time="0")
    seen: Counter[str] = Counter()
    for edit in edits:
        finding = edit.lead
        seen[name := printable(f"{finding.symbol} [{finding.rule}]")] += 1
        file = printable(wording.path_in_repository(finding, outcome))
        if seen[name] > 1:  # Viewers drop a second case of one name.
            name += f" ({seen[name]})"
        case = ElementTree.SubElement(suite, "testcase", classname=file, name=name, file=file, time="0")
        if finding.line:
            case.set("line", str(finding.line))
        if finding.severity == "error":
            body = ElementTree.SubElement(case, "failure", type=finding.rule, message=printable(finding.message))
        else:
            body = ElementTree.SubElement(case, "system-out")
        # Jenkins and GitLab take this marker in a case's output for a file to attach.
        body.text = wording.paragraph(edit, outcome).replace("[[ATTACHMENT", "[ [ATTACHMENT")
    if not edits:  # Some viewers take a report with no case for a failure.
        ElementTree.SubElement(suite, "testcase", classname="apigold", name="no changes", time="0")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
