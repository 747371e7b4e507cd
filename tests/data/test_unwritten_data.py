"""Breaks in data that protobuf's own printers do not write: an implicit zero, and a field's own name in JSON."""

import pytest
from stored_records import damage, delimited, field

SHARED = "message Order { oneof measure { int32 weight = 2; int64 pieces = 3; } }"


def errors(findings):
    return [finding for finding in findings if finding["severity"] == "error"]


def test_a_plain_scalar_loses_its_zero_in_a_shared_oneof(project):
    (found,) = errors(project.diff("message Order { int32 weight = 2; }", SHARED, "--level", "wire"))
    assert (found["rule"], found["symbol"]) == ("oneof-changed", "shop.Order.weight")
    assert (found["witness"]["data"], found["witness"]["read"]) == ("", "# no member of measure is set")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("message Order { optional int32 weight = 2; }", SHARED),
        ("message Order { int32 weight = 2; }", SHARED.replace("int64 pieces = 3;", "")),
    ],
    ids=["it had presence", "it is the only member"],
)
def test_no_zero_is_lost(project, before, after):
    assert not errors(project.diff(before, after, "--level", "wire"))


def test_records_that_lose_a_zero_are_counted(project):
    project.schema("before", "message Order { int32 weight = 2; }")
    project.schema("after", SHARED)
    project.write("orders.delimited", delimited(field(2, 5), b"", field(2, 0)))
    findings = project.findings("diff", "before", "after", "--data", "shop.Order=orders.delimited", "--level", "wire")
    assert damage(findings) == {"oneof-changed Order.weight": (1, 1)}


@pytest.mark.parametrize("option", ['[json_name = "retryCount"]', ""])
def test_strict_json_loses_the_own_name_of_a_field(project, option):
    project.write("apigold.toml", 'level = "wire"\n[[overrides]]\nsymbols = ["shop.Order"]\nused-as = ["strict-json"]')
    before, after = "message Order { int32 retry_count = 1; }", f"message Order {{ int32 retries = 1 {option}; }}"
    (found,) = errors(project.diff(before, after))
    assert found["rule"] == "strict-json-name-unknown"
    assert ("retry_count" if option else "retryCount") in found["witness"]["data"]
