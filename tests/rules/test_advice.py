"""Advice is followed to the letter for random edits, and must leave a schema that compiles and passes."""

import os
import random
import re

import pytest
from following_advice import File, Reader, edited

FILES = 120


@pytest.mark.parametrize("seed", range(40 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 1))
def test_following_the_advice_leaves_no_error(project, seed, monkeypatch):
    # The random edits repeat each other by chance, and "likewise" would hide their advice.
    monkeypatch.setattr("apigold.rules.headings._FEWEST_ALIKE", FILES)
    chance = random.Random(seed)
    old = {f"p{number}": File(f"p{number}", chance) for number in range(FILES)}
    new = {package: edited(file, chance) for package, file in old.items()}

    def findings():
        for folder, files in (("old", old), ("new", new)):
            for package, file in files.items():
                project.write(f"{folder}/{package}.proto", file.text())
        return project.findings("diff", "old", "new")

    found = findings()
    failing = {finding["edit"] for finding in found if finding["severity"] == "error"}
    advised = [finding for finding in found if finding["edit"] in failing and finding["is_cause"]]
    assert len(advised) > FILES / 2
    for finding in advised:
        file = new[finding["package"]]
        for kept in re.findall(r"keep `(.*?)`", finding["fix"]):
            assert kept in file.text(), finding
    for finding in advised:
        Reader(new[finding["package"]], old[finding["package"]], finding, chance).follow(finding["fix"])
    for left in (finding for finding in findings() if finding["severity"] == "error"):
        pytest.fail("\n".join([left["message"], *(f["fix"] for f in advised if f["package"] == left["package"])]))


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ("", "restore `string note = 2;` and mark it deprecated"),
        ('level = "json"', "add `reserved 2;"),
        ('[severity]\nfield-retired = "warning"', "add `reserved 2;"),
        ('level = "wire"\n[severity]\nfield-retired = "error"', "restore `string note = 2;`"),
        ('[[overrides]]\nsymbols = ["shop.Order"]\nlevel = "wire"', "add `reserved 2;"),
    ],
)
def test_a_removed_field_is_to_be_reserved_only_where_that_passes(shop, config, advice):
    shop.write("apigold.toml", f'sources = ["proto"]\n{config}')
    shop.order("int64 total = 1;")
    (finding,) = shop.findings()
    assert finding["fix"].startswith(advice)
    shop.order('int64 total = 1; reserved 2; reserved "note";')
    shop.run().expect(3 if advice.startswith("add") else 1)


def test_a_number_that_the_ledger_retired_is_to_be_reserved_not_kept(shop):
    shop.order("int64 total = 1;")
    shop.run("--update", "--accept", "Unused").expect(0)
    shop.order("int64 total = 1; bool gift = 2;")
    shop.run().expect(1, 'give gift the free number 3, and add `reserved 2; reserved "note";`')


@pytest.mark.parametrize(
    "gone",
    [
        "message Old { option deprecated = true; }",
        "enum Old { option deprecated = true; A = 0; }",
        "service Old { option deprecated = true; }",
        "extend M { optional bool old = 1 [deprecated = true]; }",
    ],
)
def test_what_is_deprecated_is_not_to_be_deprecated(project, gone):
    kept = 'syntax = "proto2"; message M { extensions 1; }'
    found = project.diff(kept + gone, kept, "--language", "python")
    (error,) = [finding for finding in found if finding["severity"] == "error"]
    assert "mark it" not in error["fix"] and "accept the removal" in error["fix"]
