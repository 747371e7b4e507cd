"""A placeholder that apigold shows is refused as the reason for accepting a break."""

import re

import pytest
from support import REPOSITORY, files_in

import apigold


@pytest.fixture
def broken(shop):
    shop.order("bool total = 1; string note = 2;")
    return shop


def test_no_placeholder_from_a_report_the_help_or_the_docs_is_a_reason(broken):
    shown = [broken.run("--format", name).out for name in ("text", "markdown", "github")]
    shown += [broken.run("check", "--help").out, *(path.read_text() for path in REPOSITORY.glob("docs/*.md"))]
    placeholders = set(re.findall(r'-accept "?(\w+(?=")|[A-Z]{3,}\b)', "\n".join(shown)))
    assert {"why", "REASON"} <= placeholders
    before = files_in(broken.root)
    for reason in (*placeholders, '"why"', " Why? ", "<reason>", "...", "\u201cwhy\u201d"):
        broken.run("--update", "--accept", reason).expect(2, "in your own words")
        with pytest.raises(apigold.ApigoldError, match="in your own words"):
            apigold.update(accept=reason)
    assert files_in(broken.root) == before


@pytest.mark.parametrize("reason", ["why: nobody reads it", "#412", "未使用"])
def test_any_other_reason_is_recorded(broken, reason):
    broken.run("--update", "--accept", reason).expect(0)
    broken.run().expect(0)
