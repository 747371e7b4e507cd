"""Advice that has no text to paste is followed by hand on each rule's example, and must cure the finding."""

import pytest

from apigold.rules.catalog import rule_named

PAGED_RPC = (
    "message PagedQuery { int32 page_size = 1; string page_token = 2; }"
    "message Paged { repeated string orders = 1; string next_page_token = 2; }"
    "service Shop { rpc ListPages(PagedQuery) returns (Paged);"
)
COUPON = "string coupon = 1 [(buf.validate.field).string.min_len = "


def case(rule, advice, *following, breaking=None, name=""):
    """`breaking` is an edit of the example's old side to use as the break. `following` are the edits that cure it."""
    return pytest.param(rule, breaking, advice, following, id=f"{rule} {name}".strip())


@pytest.mark.parametrize(
    ("rule_id", "breaking", "advice", "following"),
    [
        case("validation-tightened", "string.min_len = 1", ("min_len = 3", "min_len = 1")),
        case(
            "validation-tightened",
            "make it `optional`",
            ("string code", "optional string code"),
            breaking=(COUPON, f"string code = 2 [(buf.validate.field).string.min_len = 1]; {COUPON}"),
            name="on a new field",
        ),
        case("validation-maybe-tightened", "upperAscii", ("== this.lowerAscii", "!= this.upperAscii")),
        case("nanopb-limit-lowered", "32", ("max_size:16", "max_size:32")),
        case("gogoproto-code-changed", "keep (gogoproto.customname) as it was", ("OrderID", "OrderId")),
        case("gogoproto-tag-changed", 'restore the json tag "order_id"', ('= "id"', '= "order_id"')),
        case("operation-type-changed", "restore `response_type:", ('= "Archive"', '= "Order"')),
        case(
            "pagination-added",
            "keep it whole, and add a new RPC that has pages",
            ("int32 page_size = 1; string page_token = 2;", ""),
            ("string next_page_token = 2;", ""),
            ("service Shop {", PAGED_RPC),
        ),
        case(
            "pagination-changed",
            "the first list",
            ("repeated string warnings = 3;", ""),
            ("string next_page_token = 2;", "string next_page_token = 2; repeated string warnings = 3;"),
        ),
        case("legacy-closed-enum-changed", "proto3", ('syntax = "proto2";\n', "")),
    ],
)
def test_following_the_advice_cures_the_finding(project, rule_id, breaking, advice, following):
    rule = rule_named(rule_id)
    project.schema("before", rule.before)

    def findings(schema):
        project.schema("after", schema)
        return project.findings("diff", "before", "after")

    schema = rule.before.replace(*breaking) if breaking else rule.after
    found = findings(schema)
    assert rule_id in [each["rule"] for each in found if each["severity"] == "error"]
    assert advice in "; ".join(each["fix"] or "" for each in found)
    for was, now in following:
        assert was in schema
        schema = schema.replace(was, now)
    assert [each for each in findings(schema) if each["severity"] == "error"] == []
