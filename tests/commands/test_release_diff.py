"""What a release is reviewed with: reasons in a diff, the bump, the changelog, and the history since a tag."""

import pytest
from markdown_it import MarkdownIt
from support import ORDER_LEDGER, proto, summary

FIELDS = "int64 total = 1; string note = 2;"


@pytest.fixture
def released(branch):
    """v1 has a break behind it; v2 adds and deprecates; v3 breaks."""
    branch.order("uint32 total = 1; string note = 2;")
    branch.run("--update", "--accept", "Before the first release").expect(0)
    branch.git("tag", "v1", branch.commit())
    branch.order("uint32 total = 1; string note = 2 [deprecated = true]; bool gift = 3;")
    branch.write("proto/bank.proto", proto("package bank; message Ask {} service Bank { rpc Pay(Ask) returns (Ask); }"))
    branch.run("--update").expect(0)
    branch.git("tag", "v2", branch.commit())
    branch.order("uint64 total = 1; string note = 2 [deprecated = true]; bool gift = 3;")
    branch.run("--update", "--accept", "Totals <b>overflow</b>").expect(0)
    branch.git("tag", "v3", branch.commit())
    return branch


@pytest.mark.parametrize("sides", [("git:v1", "git:v3"), ("git:v1:proto", "git:v3:proto"), ("git:v1", "proto")])
def test_a_diff_shows_the_reasons_given_in_between(released, sides):
    text = released.run("diff", *sides).expect(0, "reason  Totals <b>overflow</b>", "1 accepted break").out
    assert "Before the first" not in text


def test_a_reason_covers_neither_the_way_back_nor_a_later_break(released):
    released.run("diff", "git:v3", "git:v2").expect(1)
    released.order("string total = 1; string note = 2; bool gift = 3;")
    released.run("diff", "git:v1", "proto").expect(1)


def test_a_diff_goes_on_without_a_ledger_that_it_cannot_read(released):
    released.write(ORDER_LEDGER, "step {")
    released.run("diff", "git:v1", f"git:{released.commit()}").expect(1, "the ledger cannot be read")


def test_the_changelog_is_by_package_and_kind(released):
    text = released.run("diff", "git:v1", "git:v3", "--format", "changelog").expect(0).out
    assert [line for line in text.splitlines() if line] == [
        "# Changes from `v1` to `v3`",
        "This is a **major** release.",
        "## `bank`",
        "### Additions",
        "- service `bank.Bank` was added",
        "  - message `bank.Ask` was added",
        "## `shop`",
        "### Breaking changes",
        "- `shop.Order.total` was `uint32`, and is now `uint64`, which can truncate large values and changes the "
        'JSON of every value (7 becomes `"7"`)',
        "  - **Why:** Totals \\<b\\>overflow\\</b\\>",
        "### Deprecations",
        "- `shop.Order.note` is deprecated",
        "### Additions",
        "- `shop.Order.gift` was added: `bool gift = 3;`",
    ]
    assert "<b>" not in MarkdownIt().render(text)


@pytest.mark.parametrize(
    ("fields", "flags", "bump"),
    [
        (FIELDS, [], "none"),
        ("string note = 2; int64 total = 1;", [], "patch"),
        (f"{FIELDS} reserved 9;", [], "patch"),
        (f"{FIELDS} bool gift = 3;", [], "minor"),
        (f"{FIELDS} option deprecated = true;", [], "minor"),
        ('int64 total = 1; reserved 2; reserved "note";', [], "major"),
        ("optional int64 total = 1; string note = 2;", ["--level", "wire"], "minor"),
        ("int32 total = 1; string note = 2;", [], "major"),
    ],
)
def test_bump(shop, fields, flags, bump):
    shop.order(fields)
    assert shop.report(*flags)["bump"] == bump


def test_a_value_added_to_a_closed_enum_is_minor(project):
    project.diff('syntax = "proto2"; enum E { A = 0; }', 'syntax = "proto2"; enum E { A = 0; B = 1; }')
    assert project.report("diff", "before", "after")["bump"] == "minor"


@pytest.fixture
def reused(project):
    """Number 1 was reused and given up before v1. Number 2 was reused after it, and still is."""
    project.git("init", "-qb", "main")
    for step, fields in enumerate(["bool a = 1; bool b = 2;", "string x = 1; bool b = 2;", "bool b = 2;", "", "string y = 2;"]):  # fmt: skip
        project.order(fields)
        project.commit()
        if step == 2:
            project.git("tag", "v1")
    return project


def test_history_leads_with_live_reuses_and_counts_the_rest(reused):
    text = reused.run("history").expect(1, "Order.y takes", "1 still live, and 1 gone").out
    assert "Order.x" not in text
    verbose = reused.run("history", "-v").out
    assert verbose.index("Order.y takes") < verbose.index("Order.x takes")
    assert [finding["symbol"] for finding in reused.findings("history")][:2] == ["shop.Order.y", "shop.Order.x"]


def test_history_since_a_ref_also_in_a_shallow_clone(reused, tmp_path):
    reused.git("clone", "-q", "--depth=3", reused.root.as_uri(), tmp_path / "shallow")
    for project in (reused, type(reused)(tmp_path / "shallow")):
        errors = [finding for finding in project.findings("history", "--since", "v1") if finding["severity"] == "error"]
        assert summary(errors) == [("field-number-reused", "shop.Order.y")]
    reused.run("history", "--since", "v1").expect(1, "history --since v1 --update")
    reused.run("history", "--since", "HEAD").expect(0, "0 did not compile")
    reused.run("history", "--since", "v9").expect(2, "no commit v9")


def test_the_changelog_has_neither_data_paths_nor_advice_for_authors(shop):
    shop.write("private.binpb", b"\x18\x01")
    shop.order("int64 total = 1; bool gift = 3;")
    text = shop.run("--data", "shop.Order=private.binpb", "--format", "changelog").expect(1).out
    assert "- `shop.Order.note` was removed\n" in text and "- `shop.Order.gift` was added, on a number" in text
    assert "private" not in text and "reserv" not in text
