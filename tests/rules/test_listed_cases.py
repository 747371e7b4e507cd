"""The listed edits, by `diff` and through goldens."""

import csv
from pathlib import Path

import pytest
from support import skip_unless_supported, summary

CASES = Path(__file__).parent.parent / "cases"
with open(CASES / "cases.tsv", newline="") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["case"])
def test_verdict(project, row):
    before, after = CASES / row["case"] / "before", CASES / row["case"] / "after"
    skip_unless_supported("".join(path.read_text() for path in before.parent.rglob("*.proto")))
    result = project.run("diff", before, after, "--format", "json")
    findings = result.json["findings"]
    damaging = [finding for finding in findings if "backward" in finding["breaks"].get("wire", ())]
    verdict = {
        "level": next(
            (level for level in ("wire", "json", "source") if any(f["level"] == level for f in findings)), "none"
        ),
        "stored_data_breaks": "yes" if damaging else "no",
        "default_gate": {0: "pass", 1: "fail"}[result.code],
    }
    for column, value in verdict.items():
        assert row[column] == "-" or value in row[column].split("|"), (column, row["why"])
    if row["stored_data_breaks"] == "yes":
        assert any(finding["witness"] for finding in damaging)

    project.run("check", before, "--update").expect(0)
    through_goldens = project.report("check", after)
    assert summary(through_goldens["findings"]) == summary(findings)
    assert bool(findings) == bool(through_goldens["stale"]), "no golden changes without a finding"
    assert project.findings("diff", after, after) == []
