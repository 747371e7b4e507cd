"""One edit is reported once, however many findings it causes."""

import json
import re

import pytest
from support import EDITION_2023, PROTO2, summary

ABC = "message M { string a = 1; string b = 2; string c = 3; string d = 4; }"
HOSTED = 'import "google/api/client.proto"; service SNAME { option (google.api.default_host) = "%s"; }'
PING = "message Ask { Part part = 1; } message Part {} message Answer {}"


def in_files(text, names="abc"):
    return "".join(f"// file: {name}.proto\n{text.replace('NAME', name)}\n" for name in names)


# The old schema, the new one, and for each edit that fails: its cause's rule, and how many findings it has.
EDITS = {
    "an insertion": (ABC, "message M { string a = 1; bool x = 2; string b = 3; string c = 4; string d = 5; }", [("field-number-reused", 4)]),
    "two fields inserted together": (ABC, "message M { string a = 1; bool x = 2; bool y = 3; string b = 4; string c = 5; string d = 6; }", [("field-number-reused", 5)]),
    "a gap closed": (ABC, "message M { string a = 1; string c = 2; string d = 3; }", [("field-number-reused", 3)]),
    "a shift across a gap": ("message M { bool a = 1; bool b = 2; bool c = 7; }", "message M { bool x = 1; bool a = 2; bool b = 3; bool c = 8; }", [("field-number-reused", 4)]),
    "a shift onto a reserved number": ("message M { bool a = 1; reserved 2; }", "message M { bool x = 1; bool a = 2; }", [("field-number-reused", 3)]),
    "numbering by tens": (ABC, re.sub(r"(\d);", r"\g<1>0;", ABC), [("field-number-changed", 4)]),
    "two moves apart": (ABC, ABC.replace("a = 1", "a = 8").replace("d = 4", "d = 9"), [("field-number-changed", 1)] * 2),
    "a shift and a new type": (ABC, "message M { string a = 1; bool x = 2; string b = 3; string c = 4; int32 d = 5; }", [("field-number-reused", 4), ("field-type-changed", 1)]),
    "an enum value inserted": ("enum E { Z = 0; A = 1; B = 2; }", "enum E { Z = 0; X = 1; A = 2; B = 3; }", [("enum-value-number-reused", 3)]),
    "enum values prefixed": ("enum E { Z = 0; A = 1; }", "enum E { E_Z = 0; E_A = 1; }", [("enum-value-renamed", 2)]),
    "two enum values renamed": ("enum E { Z = 0; A = 1; B = 2; }", "enum E { Z = 0; X = 1; Y = 2; }", [("enum-value-renamed", 1)] * 2),
    "an enum renamed with its prefix": ("enum Hue { HUE_NONE = 0; HUE_RED = 1; } message M { Hue h = 1; }", "enum Tint { TINT_NONE = 0; TINT_RED = 1; } message M { Tint h = 1; }", [("enum-renamed", 3)]),
    "one option in many packages": (in_files('package NAME; option go_package = "x.test/NAME";'), in_files('package NAME; option go_package = "y.test/v2/NAME";'), [("file-option-changed", 3)]),
    "one option in two ways": (in_files('package NAME; option go_package = "x.test/NAME";', "ab"), in_files('package a; option go_package = "y.test/a";', "a") + in_files('package b; option go_package = "x.test/c";', "b"), [("file-option-changed", 1)] * 2),
    "one host in many services": (in_files(HOSTED % "x.test"), in_files(HOSTED % "y.test"), [("default-host-changed", 3)]),
    "an RPC and its messages": (PING + "service S { rpc Ping(Ask) returns (Answer); }", "service S {}", [("rpc-removed", 4)]),
    "two RPCs that share messages": (PING + "service S { rpc A(Ask) returns (Answer); rpc B(Ask) returns (Answer); }", "service S {}", [("rpc-removed", 5)]),
    "an RPC and a stranger": ("message A {} message B { bool b = 1; } service S { rpc R(A) returns (A); }", "service S {}", [("rpc-removed", 2), ("message-removed", 1)]),
    "a service and messages on a cycle": ("message K {} message A { B b = 1; } message B { A a = 1; } service S { rpc R(A) returns (A); }", "message K {}", [("service-removed", 3)]),
    "a field and its type": ("message M { T t = 1; } message T {}", "message M {}", [("field-removed", 2)]),
    "a file": (in_files("message MNAME {} message NNAME {}", "ab"), in_files("message MNAME {} message NNAME {}", "a"), [("message-removed", 2)]),
    "a package": (in_files("package p; message MNAME {}", "ab") + in_files("message K {}", "k"), in_files("message K {}", "k"), [("message-removed", 2)]),
    "a type and a label": ("message M { int64 a = 1; }", "message M { repeated string a = 1; }", [("field-type-changed", 2)]),
    "a type replaced everywhere": ("message A { bool a = 1; } message B { string b = 1; } message M { A x = 1; A y = 2; }", "message B { string b = 1; } message M { B x = 1; B y = 2; }", [("field-type-changed", 3)]),
    "types hoisted together": ("message M { message A { bool a = 1; } enum B { Z = 0; } A a = 1; B b = 2; }", "message A { bool a = 1; } enum B { Z = 0; } message M { A a = 1; B b = 2; }", [("message-renamed", 2)]),
    "a package and its options": ('package a; option go_package = "x.test/a"; message M {}', 'package b; option go_package = "x.test/b"; message M {}', [("package-renamed", 2)]),
    "a syntax": (f"{PROTO2} enum E {{ Z = 0; }} message M {{ optional string a = 1; required bool b = 2; }}", "enum E { Z = 0; } message M { optional string a = 1; optional bool b = 2; }", [("other-change", 4)]),
    "a file's features": (f"{EDITION_2023} message M {{ string a = 1; string b = 2; }}", f"{EDITION_2023} option features.utf8_validation = NONE; message M {{ string a = 1; string b = 2; }}", [("option-changed", 3)]),
}  # fmt: skip


@pytest.mark.parametrize(("before", "after", "expected"), EDITS.values(), ids=EDITS)
def test_an_edit_is_told_once(project, before, after, expected):
    edits = {}
    for finding in project.diff(before, after):
        edits.setdefault(finding["edit"], []).append(finding)
    failing = [edit for edit in edits.values() if any(finding["severity"] == "error" for finding in edit)]
    found = [(finding["rule"], len(edit)) for edit in failing for finding in edit if finding["is_cause"]]
    assert sorted(found) == sorted(expected)
    text = project.run("diff", "before", "after").expect(1).out
    assert re.search(rf"(?m)^{len(expected)} errors?,", text) and text.count(": error: ") == len(expected)


@pytest.fixture
def shifted(branch):
    """An insertion, and a removal in another message."""
    branch.order("int64 total = 1; string note = 2;", "message Cart { bool a = 1; }")
    branch.run("--update").expect(0)
    branch.commit()
    branch.order("bool gift = 1; int64 total = 2; string note = 3;", "message Cart {}")
    return branch


def test_the_cause_comes_first_and_has_the_one_fix(shifted):
    block = next(block for block in shifted.run().out.split("\n\n") if "gift" in block)
    assert re.findall(r"Order\.(\w+) (?:takes|moved)", block) == ["gift", "total", "note"]
    assert re.findall(r"  fix +(.*)", block) == ["give gift the free number 3; restore `total = 1` and `note = 2`"]


def test_every_format_counts_edits(shifted):
    def printed(format_name):
        return shifted.run("--format", format_name).expect(1, "shop.Order.note moved").out

    assert "2 errors" in printed("markdown") and 'failures="2"' in printed("junit")
    assert printed("github").count("::error ") == len(json.loads(printed("gitlab"))) == 2
    assert sorted(len(r["relatedLocations"]) for r in json.loads(printed("sarif"))["runs"][0]["results"]) == [0, 2]
    assert len(shifted.findings()) == 4 and shifted.run("-q").out.count(": error: ") == 2


@pytest.mark.parametrize("glob", ["shop.Order.gift", "shop.Order.note", "field-number-reused"])
def test_accepting_an_edit_accepts_all_of_it(shifted, glob):
    shifted.run("--update", "--accept", "Not released", "--only", glob).expect(1, "1 error, 0 warnings, 1 accepted")
    left = [finding for finding in shifted.findings("--against", "HEAD") if not finding["accepted"]]
    assert summary(left) == [("field-removed", "shop.Cart.a")]


def test_accepting_a_rule_does_not_accept_the_cause_of_its_findings(shop):
    shop.order("", PING + "service S { rpc Ping(Ask) returns (Answer); }")
    shop.run("--update", "--accept", "Start").expect(0)
    shop.order("", "service S {}")
    shop.run("--update", "--accept", "Unused", "--only", "message-removed").expect(1, "error: shop.S.Ping was removed")


def test_an_edit_that_goes_on_after_it_was_accepted_is_an_error_for_the_rest(branch):
    def write(hosts):
        for name, host in zip("abc", hosts, strict=True):
            branch.schema("proto", in_files(f'package NAME; option go_package = "{host}.test/NAME";', name))

    write("xxx")
    branch.run("--update").expect(0)
    branch.commit()
    write("yxx")
    branch.run("--update", "--accept", "Moved").expect(0)
    write("yyy")
    text = branch.run("--against", "HEAD").expect(1, "error: b.proto", "1 error").out
    assert re.search(r'fix .*"x.test/b";`; likewise in c.proto\n', text)


def test_a_syntax_that_changes_in_many_files_has_one_fix(project):
    fields = "message MNAME { optional string a = 1; }"
    project.diff(in_files(PROTO2 + fields), in_files(fields))
    project.run("diff", "before", "after").expect(1, "1 error", '"proto2";`; likewise in b.proto and c.proto\n')


def test_the_fix_leaves_out_what_the_settings_let_pass(project):
    project.diff(*EDITS["a field and its type"][:2])
    project.run("diff", "before", "after").expect(1, "to shop.M; restore T\n")
    project.run("diff", "before", "after", "--level", "wire").expect(1, "to shop.M\n")


TRIP = "message Trip { From from = 1; To to = 2; } message From { string city = 1; } message To { string city = 1; }"
# The old schema, the new one, and the new name of each renamed type.
RENAMES = {
    "two of one shape": (TRIP, TRIP.replace("From", "Zed").replace("To ", "Abe "), {"From": "Zed", "To": "Abe"}),
    "and their user": (TRIP, TRIP.replace("From", "Zed").replace("To ", "Abe ").replace("Trip", "Tour"), {"From": "Zed", "To": "Abe", "Trip": "Tour"}),
    "by an RPC": ("message A {} message B {} service S { rpc R(A) returns (B); }", "message Y {} message X {} service S { rpc R(Y) returns (X); }", {"A": "Y", "B": "X"}),
    "by a map's value": ("message M { map<string, A> m = 1; } message A { bool a = 1; bool b = 2; }", "message M { map<string, X> m = 1; } message X { bool a = 1; }", {"A": "X"}),
    "with the field that has it": ("message M { A a = 1; } message A { bool a = 1; }", "message M { X x = 1; } message X { bool a = 1; bool b = 2; }", {"A": "X"}),
    "hoisted and edited": ("message M { message A { bool a = 1; bool b = 2; } A a = 1; }", "message A { bool a = 1; string c = 3; } message M { A a = 1; }", {"M.A": "A"}),
    "with a nested type": ("message M { A.In i = 1; A a = 2; } message A { message In { bool i = 1; } }", "message M { X.In i = 1; X a = 2; } message X { message In { bool i = 1; } }", {"A": "X"}),
    "a cycle with no other user": ("message A { B b = 1; } message B { A a = 1; }", "message X { Y b = 1; } message Y { X a = 1; }", {"A": "X", "B": "Y"}),
    "not a twin": ("message M { A a = 1; } message A { bool a = 1; }", "message M {} message N { X x = 7; } message X { bool a = 1; }", {}),
    "nor what only a twin uses": ("message M { A a = 1; } message A { B b = 1; } message B { bool c = 1; }", "message M {} message X { Y b = 1; } message Y { bool c = 1; }", {}),
    "not a twin that the users passed over": ("message M { A a = 1; } message A { bool a = 1; }", "message M { X a = 1; } message X { bool a = 1; bool b = 2; } message Twin { bool a = 1; }", {"A": "X"}),
    "not a namesake in a later version": (in_files("package v1; message M { A a = 1; } message A { bool a = 1; }", ["v1/a"]), in_files("package v2; message A { bool a = 1; }", ["v2/a"]), {}),
    "not a type of other members": ("message M { A a = 1; } message A { bool a = 1; }", "message M { X a = 1; } message X { string b = 1; }", {}),
}  # fmt: skip


@pytest.mark.parametrize(("before", "after", "expected"), RENAMES.values(), ids=RENAMES)
def test_renames_follow_the_users(project, before, after, expected):
    renames = [finding for finding in project.diff(before, after) if finding["rule"] == "message-renamed"]
    assert {f["former"].removeprefix("shop."): f["symbol"].removeprefix("shop.") for f in renames} == expected


def test_a_type_that_is_renamed_and_edited_takes_its_retired_numbers_along(branch):
    branch.order("Limits l = 1;", "message Limits { bool low = 1; bool high = 2; }")
    branch.run("--update", "--accept", "Start").expect(0)
    branch.commit()
    branch.order("Bounds l = 1;", "message Bounds { bool low = 1; }")
    branch.run("--update", "--accept", "Simpler").expect(0)
    branch.run("--against", "HEAD").expect(0, "2 accepted breaks")
    branch.order("Bounds l = 1;", "message Bounds { bool low = 1; string unit = 2; }")
    branch.run().expect(1, "field-number-reused")
