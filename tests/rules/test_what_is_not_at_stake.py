"""Edits that harm no data pass at the data levels, and the harmful edits that resemble them still fail."""

import pytest
from support import PROTO2, summary

OLD = " [deprecated = true]"
OPTIONS = """// file: marks.proto
package marks; import "google/protobuf/descriptor.proto";
message Owner { string team = 1; }
message Unused {}
extend google.protobuf.MessageOptions { Owner owner = 60001; bool cached = 60002; }
extend google.protobuf.MethodOptions { int32 cost = 60001; }
"""
ORDER = "// file: order.proto\nmessage Order {}\n"


def errors(findings):
    return summary(finding for finding in findings if finding["severity"] == "error")


@pytest.mark.parametrize(
    "left", ["", "// file: marks.proto\npackage marks; message Unused {}"], ids=["file deleted", "file stays"]
)
def test_removed_option_definitions_are_one_source_break(project, left):
    found = project.diff(ORDER + OPTIONS, ORDER + left)
    broken = [finding for finding in found if finding["level"]]
    assert {finding["level"] for finding in broken} == {"source"}
    assert len({finding["edit"] for finding in broken}) == 1
    project.run("diff", "before", "after").expect(1, "1 error")
    project.run("diff", "before", "after", "--level", "json").expect(0)


def test_a_removed_extension_of_a_stored_message_is_still_a_wire_break(project):
    extended = f"{PROTO2} message OrderOptions {{ extensions 100; }}"
    found = project.diff(extended + "extend OrderOptions { optional bool gift = 100; }", extended, "--level", "wire")
    assert errors(found) == [("field-removed", "shop.gift")]


@pytest.mark.parametrize(
    "after",
    [
        f"string old_fax = 1{OLD};",
        f"string old_fax = 1{OLD}; int64 fax = 2;",
        f"string fax = 2; string old_fax = 1{OLD};",
    ],
)
def test_a_deprecated_field_may_give_up_its_name_at_wire_only(project, after):
    found = project.diff(f"message M {{ string fax = 1{OLD}; }}", f"message M {{ {after} }}", "--level", "wire")
    assert [(f["rule"], f["severity"]) for f in found if f["severity"] != "info"] == [("field-renamed", "warning")]
    project.run("diff", "before", "after", "--level", "json").expect(1)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("string fax = 1;", f"string old_fax = 1{OLD}; string fax = 2;"),
        (f"string fax = 1{OLD};", "string email = 1; string fax = 2;"),
        (f"string fax = 1{OLD};", f"int64 old_fax = 1{OLD}; string fax = 2;"),
        (f"string fax = 1{OLD};", f"repeated string old_fax = 1{OLD};"),
        (f"string fax = 1{OLD}; string telex = 2{OLD};", f"string telex = 1{OLD}; string fax = 2{OLD};"),
        (f"string fax = 1{OLD}; string email = 2;", f"string email = 1{OLD}; reserved 2;"),
    ],
    ids=["was live", "is live", "retyped", "relabelled", "swapped", "a live field takes the number"],
)
def test_what_only_resembles_that_fails_at_wire(project, before, after):
    assert errors(project.diff(f"message M {{ {before} }}", f"message M {{ {after} }}", "--level", "wire"))


PAYMENT = "message M { oneof payment { string card = 1; %s } string note = 2; %s }"


def test_only_a_member_of_a_oneof_that_old_readers_know_has_the_oneof_rule(project):
    after = PAYMENT % ("string iban = 3;", "optional bool gift = 4; oneof sender { string shop = 5; string home = 6; }")
    rules = {finding["symbol"]: finding["rule"] for finding in project.diff(PAYMENT % ("", ""), after)}
    assert rules.pop("shop.M.iban") == "oneof-member-added"
    assert [rules[f"shop.M.{name}"] for name in ("gift", "shop", "home")] == ["field-added"] * 3


@pytest.mark.parametrize(
    ("table", "override", "member", "plain"),
    [
        ("", "", "info", "info"),
        ('oneof-member-added = "error"', "", "error", "info"),
        ('field-added = "error"', "", "error", "error"),
        ('field-added = "error", oneof-member-added = "info"', "", "info", "error"),
        ('field-added = "error"', 'field-added = "info"', "info", "info"),
        ('oneof-member-added = "info"', 'field-added = "error"', "error", "error"),
        ('oneof-member-added = "error"', 'field-added = "warning"', "error", "warning"),
    ],
)
def test_the_oneof_rule_takes_the_severity_of_field_added(project, table, override, member, plain):
    project.write(
        "apigold.toml", f'severity = {{{table}}}\n[[overrides]]\nsymbols = ["shop"]\nseverity = {{{override}}}'
    )
    found = project.diff(PAYMENT % ("", ""), PAYMENT % ("string iban = 3;", "bool gift = 4;"))
    assert {f["symbol"]: f["severity"] for f in found} == {"shop.M.iban": member, "shop.M.gift": plain}


def test_an_acceptance_under_field_added_covers_a_oneof_member(branch):
    branch.write("apigold.toml", 'sources = ["proto"]\nseverity.field-added = "error"\n')
    branch.schema("proto", PAYMENT % ("", ""))
    branch.run("--update").expect(0)
    base = branch.commit()
    branch.schema("proto", PAYMENT % ("string iban = 3;", ""))
    branch.run("--update", "--against", base, "--accept", "Readers know it").expect(0)
    ledger = "goldens/ledger/shop.-m.pbtxt"
    assert "oneof-member-added" in branch.read(ledger)
    branch.write(ledger, branch.read(ledger).replace("oneof-member-added", "field-added"))
    branch.run("--against", base).expect(0, "Readers know it")


def test_a_removed_oneof_is_told_with_its_field(project):
    before = f"message M {{ oneof payment {{ string card = 1{OLD}; }} }}"
    found = project.diff(before, 'message M { reserved 1; reserved "card"; }')
    assert summary(found) == [("field-retired", "shop.M.card"), ("oneof-removed", "shop.M.payment")]
    assert len({finding["edit"] for finding in found}) == 1 and not errors(found)


@pytest.mark.parametrize(
    ("excepted", "after", "code"),
    [
        ("FIELD_NO_DELETE", 'reserved 1, 2; reserved "card", "iban";', 1),
        ("FIELD_NO_DELETE", "", 1),
        ("FIELD_NO_DELETE", 'oneof payment { string card = 1; } reserved 2; reserved "iban";', 3),
        ("FIELD_NO_DELETE, ONEOF_NO_DELETE", 'reserved 1, 2; reserved "card", "iban";', 3),
        ("FIELD_SAME_ONEOF", "string card = 1; string iban = 2;", 1),
    ],
)
def test_init_carries_over_oneof_no_delete(project, excepted, after, code):
    project.write("proto/buf.yaml", f"version: v1\nbreaking: {{use: [FILE], except: [{excepted}]}}")
    project.schema("proto", "message M { oneof payment { string card = 1; string iban = 2; } }")
    project.run("init").expect(0)
    project.schema("proto", f"message M {{ {after} }}")
    project.run().expect(code)


def test_a_pager_counts_without_googles_annotations(project):
    schema = """message Query { int32 page_size = 1; string page_token = 2; }
    message Page { %s repeated string orders = 1; string next_page_token = 2; }
    service Shop { rpc List(Query) returns (Page); }"""
    found = project.diff(schema % "", schema % "repeated string hints = 3;")
    assert errors(found) == [("pagination-changed", "shop.Shop.List")]


@pytest.mark.parametrize(("was", "now", "code"), [(OLD, OLD, 0), ("", OLD, 1), (OLD, "", 1)])
def test_a_deprecated_enum_value_may_give_up_its_name_too(project, was, now, code):
    project.schema("before", f"enum E {{ NONE = 0; FAX = 1{was}; }}")
    project.schema("after", f"enum E {{ NONE = 0; OLD_FAX = 1{now}; FAX = 2; }}")
    project.run("diff", "before", "after", "--level", "wire").expect(code)
    project.run("diff", "before", "after", "--level", "json").expect(1)


@pytest.mark.parametrize(("name", "content", "code"), [("m.binpb", b"\x0a\x01x", 3), ("m.json", '{"fax": "x"}', 1)])
def test_stored_records_decide_whether_the_name_is_free(project, name, content, code):
    config = f'sources = ["proto"]\nlevel = "wire"\ndata = [{{ message = "shop.M", files = ["{name}"] }}]'
    project.write("apigold.toml", config)
    project.write(name, content)
    project.schema("proto", f"message M {{ string fax = 1{OLD}; }}")
    project.run("--update").expect(0)
    project.schema("proto", f"message M {{ string old_fax = 1{OLD}; string fax = 2; }}")
    project.run().expect(code)
