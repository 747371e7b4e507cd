"""The plain report fits on a screen with the worst first, and it and the release notes name what a reader needs."""

import re

import pytest

from apigold.engine import findings
from apigold.report.formats.changelog import with_names_quoted
from apigold.witness.search import find_witness

OPTION = 'import "google/protobuf/descriptor.proto"; extend google.protobuf.MessageOptions { int32 code = 50001; }'


def compared(project, before, after):
    project.schema("before", before)
    project.schema("after", after)
    return lambda *flags: project.run("diff", "before", "after", *flags)


@pytest.mark.parametrize("count", [1, 6, 7, 12, 21, 22, 40, 300])
def test_the_report_fits_in_80_lines_and_accounts_for_every_error(project, count):
    def schema(body, kind):
        messages = " ".join(f"message M{n} {{ {body.format(n)} }}" for n in range(count))
        return f"// file: a.proto\n{messages}\n// file: z.proto\nmessage Last {{ {kind} n = 1; }}"

    run = compared(project, schema("bool f{}x = 1;", "string"), schema("", "int32"))
    result = run().expect(1, f"{count + 1} errors")
    assert len((result.out + result.err).splitlines()) <= 80
    assert "shop.Last.n was string" in result.out.splitlines()[0]
    counted = re.search(r"and (\d+) more; -v", result.out)
    assert result.out.count(": error: ") + (int(counted[1]) if counted else 0) == count + 1
    assert run("-v").out.count("\n  fix ") == count + 1


def test_only_the_witnesses_that_a_report_can_show_are_searched_for(project, monkeypatch):
    def schema(kind, number):
        in_one_edit = " ".join(f"{kind} f{n} = {n};" for n in range(1, 21))
        separate = " ".join(f"message M{n} {{ bool f{n}x = {number}; }}" for n in range(100))
        return f"{separate}\nmessage Wide {{ {in_one_edit} }}"

    run, searched = compared(project, schema("int64", 1), schema("string", 2)), []
    monkeypatch.setattr(findings, "find_witness", lambda *arguments: searched.append(1) or find_witness(*arguments))
    out = run().expect(1, "101 errors", "shop.Wide.f1 was int64").out
    assert out.count("\n  proof ") == out.count("\n  fix ") > 5
    assert len(searched) == 80
    assert run("--format", "json").out.count('"written"') == 120


def test_a_rule_with_many_edits_does_not_crowd_out_another(project):
    oneofs = " ".join(f"oneof o{n} {{ bool f{n} = {n}; }}" for n in range(1, 100))
    plain = " ".join(f"bool f{n} = {n};" for n in range(1, 100))
    run = compared(project, f"message M {{ {plain} }}\nmessage N {{ bool a = 1; }}", f"message M {{ {oneofs} }}\nmessage N {{ optional bool a = 1; }}")  # fmt: skip
    run().expect(1, "error: shop.N.a", "more; -v")


def test_what_corrupts_data_comes_before_other_errors_of_an_earlier_file(project):
    files = "// file: a.proto\n%s\n// file: b.proto\n%s"
    run = compared(
        project,
        files % ("message Gone {} message P { int32 n = 1; } message D { bool d = 1; }", "message R { bool x = 1; } message Q { bool q = 1; }"),
        files % ("message P { string n = 1; } message D {}", "message R { bool y = 1; } message Q { bool q = 2; }"),
    )  # fmt: skip
    assert re.findall(r"error: (?:message )?shop\.(\w+)", run().out) == ["P", "Q", "R", "D", "Gone"]


def test_a_changed_custom_option_is_named(project):
    run = compared(project, *(f"{OPTION} message Ping {{ option (code) = {code}; }}" for code in (7, 8)))
    run().expect(0, "shop.Ping: option (shop.code) was 7, and is now 8")
    run("--format", "changelog").expect(0, "**patch**", "- `shop.Ping`: option `(shop.code)` was 7, and is now 8")
    assert run("-q").out == ""


@pytest.mark.parametrize(
    ("old_import", "new_import", "is_new"),
    [
        ("", "google/type/money.proto", True),
        ("google/type/money.proto", "google/type/money.proto", False),
        ("", "google/protobuf/empty.proto", False),
        ("", "a.proto", False),
    ],
)
@pytest.mark.parametrize("old_b", ["", "// file: b.proto\nmessage B {}"], ids=["new file", "old file"])
def test_only_a_first_import_from_outside_is_a_new_dependency(project, old_b, old_import, new_import, is_new):
    first = "// file: a.proto\n" + (f'import "{old_import}";' if old_import else "") + " message A {}\n"
    run = compared(project, first + old_b, f'{first}// file: b.proto\nimport "{new_import}"; message B {{}}')
    assert (new_import in run().expect(0).out) == is_new
    assert (f"has import `{new_import}`, which is a new dependency" in run("--format", "changelog").out) == is_new


@pytest.mark.parametrize(
    ("was", "now", "says"),
    [
        ("int32", "int64", '(7 becomes "7")'),
        ("int64", "int32", "which can truncate large values and"),
        ("fixed64", "fixed32", 'which garbles binary data and changes the JSON of every value ("7" becomes 7)'),
        ("map<string, uint32>", "map<string, uint64>", '(7 becomes "7")'),
        ("google.protobuf.Int32Value", "google.protobuf.Int64Value", '(7 becomes "7")'),
        ("int32", "uint32", None),
        ("map<int32, bool>", "map<int64, bool>", None),
    ],
)
def test_a_number_that_json_writes_in_another_form_is_named(project, was, now, says):
    schemas = (f'import "google/protobuf/wrappers.proto"; message M {{ {kind} n = 1; }}' for kind in (was, now))
    text = compared(project, *schemas)().expect(1).out
    assert says in text if says else "JSON of every value" not in text


def test_every_name_in_the_release_notes_is_in_backticks(project):
    run = compared(
        project,
        "message Trip { int32 seats = 1; bool wifi = 2; bool pets = 3; bool cash = 4; bool card = 5; bool fare = 6; bool bike = 7; }"
        "enum Lane { SLOW = 0; fast = 1; } message Gone {} service Desk { rpc Ask(Trip) returns (Trip); }",
        "message Trip { int64 seats = 1; bool wifi = 3; bool pets = 2; oneof pay { bool cash = 4; bool card = 5; } bool price = 6; string tour = 7; Lane lane = 8; }"
        "enum Lane { SLOW = 0; quick = 1; } service Desk {} service Till { rpc Ask(Trip) returns (Trip); }",
    )  # fmt: skip
    notes = run("--format", "changelog").out
    names = "shop Trip seats wifi pets cash card pay fare price bike tour lane Lane fast quick Gone Desk Till Ask int32 bool"
    assert set(names.split()) <= set(re.findall(r"\w+", notes))
    assert set(names.split()).isdisjoint(re.findall(r"\w+", re.sub(r"`.*?`", "", notes))), notes


@pytest.mark.parametrize(
    "quoted",
    [
        "package `shop` is now `store`. Java: `shop.Schema` becomes `store.Schema`",
        "`shop.Order.gift` takes number 2, which was reserved",
        "`shop.Shop` lost the OAuth scope `https://example.com/orders.read`",
        '`shop.Shop.Get` lost its HTTP binding `{ get: "/v1/orders/{id}" }`',
        "`order.proto` moved to `shop/order.proto`",
        "message `lower` was removed",
    ],
)
def test_names_are_told_from_prose(quoted):
    assert with_names_quoted(quoted.replace("`", ""), "lower") == with_names_quoted(quoted, "lower") == quoted


def test_a_tag_that_is_given_as_a_path_is_to_be_written_with_git(branch):
    branch.git("tag", "release/v9")
    branch.run("diff", "release/v9", "main").expect(2, "write git:release/v9")
    branch.run("diff", "git:release/v9", "main").expect(2, "write git:main")
    assert "git:" not in branch.run("diff", "v8", "proto").expect(2, "v8: no such file or folder").err
