"""Which breaks the steps that a branch accepted waive, and which they do not."""

import pytest
from branches import AGAINST, BROKEN, accept, regenerate_keeping_ledger
from support import ORDER, ORDER_LEDGER, proto


def test_an_acceptance_covers_no_later_change(branch):
    accept(branch, BROKEN, "totals are small")
    (finding,) = branch.findings(*AGAINST)
    assert (finding["severity"], finding["accepted"]) == ("info", "totals are small")
    branch.order("uint32 total = 1; string note = 2;")
    regenerate_keeping_ledger(branch)
    branch.run(*AGAINST).expect(1)


@pytest.mark.parametrize("flags", [(), AGAINST], ids=["against the goldens", "against the base"])
@pytest.mark.parametrize("between", ["", "string remark = 2;"], ids=["removed", "renamed"])
def test_accepting_that_a_name_leaves_does_not_cover_its_return_on_another_number(branch, between, flags):
    accept(branch, f"int64 total = 1; {between}", "nobody reads notes")
    branch.order(f"int64 total = 1; {between} int32 note = 3;")
    branch.run(*AGAINST).expect(1, "field-type-changed")
    branch.run(*flags, "--update", "--accept", "no JSON is stored").expect(0)
    branch.run(*AGAINST).expect(0, "no JSON is stored")


def test_an_acceptance_in_the_base_waives_nothing(branch):
    accept(branch, BROKEN)
    accept(branch, "int64 total = 1; string note = 2;")
    branch.git("branch", "-f", "main")
    branch.order(BROKEN)
    regenerate_keeping_ledger(branch)
    branch.run(*AGAINST).expect(1)


@pytest.mark.parametrize(
    "steps",
    [
        [BROKEN, "uint32 total = 1; string note = 2;"],
        ["int64 sum = 1; string note = 2;", "string sum = 1; string note = 2;"],
        ["int64 sum = 1; string note = 2;", "string note = 2;"],
        ['int64 total = 1; reserved 2; reserved "note";', "int64 total = 1;", "int64 total = 1; bool gift = 2;"],
        ['int64 total = 1; reserved 2; reserved "note";', 'int64 total = 1; bool gift = 2; reserved "note";'],
        ['int64 total = 1; reserved 2; reserved "note";', 'int64 total = 1; string memo = 2; reserved "note";'],
        [
            "int64 total = 1; string old_note = 2;",
            "int64 total = 1; string old_note = 2; bytes note = 3; reserved 9;",
            "int32 total = 1; string old_note = 2; string note = 3; reserved 9;",
        ],
        ["int64 total = 3; string note = 2;", "int64 total = 4; string note = 2;"],
        ["int64 total = 2; string note = 1;", "int32 total = 2; string note = 1;"],
    ],
)
def test_accepted_steps_chain(branch, steps):
    for number, fields in enumerate(steps):
        accept(branch, fields, f"reason {number}")
    branch.run(*AGAINST).expect(0, f"reason {len(steps) - 1}")
    branch.run(*AGAINST, "--update").expect(0)
    branch.run(*AGAINST).expect(0)
    branch.run().expect(0)


def test_accepted_renames_of_a_message_chain(branch):
    for name, fields in (("Sale", "int64 total = 1;"), ("Sale", "int32 total = 1;"), ("Deal", "int32 total = 1;")):
        branch.write(ORDER, proto(f"message {name} {{ {fields} string note = 2; }}"))
        branch.run("--update", "--accept", "intended").expect(0)
        branch.run(*AGAINST).expect(0)


def test_accepting_a_type_swap_covers_no_later_change_to_the_new_type(branch):
    money, price = "message Money { int64 cents = 1; }", "message Price { %s cents = 1; }"
    branch.order("int64 total = 1; string note = 2; Money price = 3;", money)
    branch.run("--update").expect(0)
    branch.git("branch", "-f", "main", branch.commit())
    branch.order("int64 total = 1; string note = 2; Price price = 3;", money + price % "int64")
    branch.run("--update", "--accept", "same shape").expect(0)
    branch.order("int64 total = 1; string note = 2; Price price = 3;", money + price % "string")
    branch.run(*AGAINST, "--update").expect(1)
    branch.run("--update", "--accept", "no data yet").expect(0)
    branch.run(*AGAINST).expect(0, "same shape; no data yet")


def test_a_step_that_passed_under_laxer_settings_extends_no_acceptance(branch):
    accept(branch, "optional int64 total = 1; string note = 2;")
    branch.order("optional int32 total = 1; string note = 2;")
    lax = ("--level", "wire", "--direction", "forward")
    branch.run("--update", *lax).expect(0)
    branch.run(*AGAINST).expect(1)
    branch.run(*AGAINST, *lax).expect(0)


def test_a_step_that_still_passes_links_two_acceptances(branch):
    branch.write("apigold.toml", 'sources = ["proto"]\nlevel = "wire"')
    branch.order("int64 sum = 1; string note = 2;")
    branch.run("--update").expect(0)
    accept(branch, "int32 sum = 1; string note = 2;")
    branch.run(*AGAINST).expect(0)


def test_a_reverted_acceptance_is_spent(branch):
    accept(branch, BROKEN)
    accept(branch, "int64 total = 1; string note = 2;")
    branch.order(BROKEN)
    branch.run(*AGAINST, "--update").expect(1)


@pytest.mark.parametrize(
    "names",
    [
        ["store.Order.Line", "store.Sale.Line", "store.Sale.Item"],
        ["shop.Order.Item", "shop.Sale.Item", "store.Sale.Item"],
    ],
)
def test_renames_of_a_package_and_its_types_chain(branch, names):
    def rename(name):
        package, outer, inner = name.split(".")
        branch.write(
            ORDER,
            proto(
                f"package {package}; message {outer} {{ {inner} l = 1; message {inner} {{ bool b = 1; }} }} message Stays {{}}"
            ),
        )
        branch.run("--update", "--accept", "intended").expect(0)

    rename("shop.Order.Line")
    branch.git("branch", "-f", "main", branch.commit())
    for name in names:
        rename(name)
        branch.run(*AGAINST).expect(0)


def test_an_acceptance_is_spent_by_a_revert_that_was_judged_against_the_base(branch):
    branch.order(BROKEN)
    branch.run(*AGAINST, "--update", "--accept", "try").expect(0)
    branch.order("int64 total = 1; string note = 2;")
    branch.run(*AGAINST, "--update").expect(0)
    branch.order(BROKEN)
    branch.run(*AGAINST, "--update").expect(1)
    branch.run(*AGAINST, "--update", "--accept", "again").expect(0)
    assert branch.findings(*AGAINST)[0]["accepted"] == "again"


@pytest.mark.parametrize(
    ("fields", "flags", "code"),
    [("int64 total = 1;", [], 1), ("int64 total = 1; bool gift = 2;", ["--accept", "new"], 0)],
)
def test_accepting_a_messages_removal_covers_nothing_once_it_is_back(branch, fields, flags, code):
    branch.write(ORDER, proto("message Other {}"))
    branch.run("--update", "--accept", "gone").expect(0)
    branch.order(fields, "message Other {}")
    branch.run("--update", "--language", "go", *flags).expect(0)
    branch.run(*AGAINST).expect(code)


def test_a_negative_range_is_recorded_by_its_ends_and_its_former_spelling_still_chains(branch):
    fields, ledger = "int64 total = 1; string note = 2;", "goldens/ledger/shop.-state.pbtxt"
    branch.order(fields, "enum State { NEW = 0; reserved -100 to -1; }")
    branch.run("--update").expect(0)
    branch.git("branch", "-f", "main", branch.commit())
    branch.order(fields, "enum State { NEW = 0; }")
    branch.run("--update", "--accept", "unused").expect(0)
    assert 'element: "-100 to -1"' in branch.read(ledger)
    branch.write(ledger, branch.read(ledger).replace("to -1", "to max"))
    branch.run(*AGAINST).expect(0, "unused")


def test_breaks_are_accepted_one_at_a_time(branch):
    branch.order("int32 total = 1; bytes note = 2;")
    branch.run().expect(1, "add --only shop.Order.total")
    branch.run("--update", "--accept", "typo", "--only", "shop.Order.totl").expect(2, "did you mean shop.Order.total?")
    branch.run("--update", "--accept", "path", "--only", "proto/shop/order.proto").expect(2, "mean shop/order.proto?")
    branch.run("--update", "--accept", "small", "--only", "*.total").expect(1, "wait for the other errors")
    for flags in ((), AGAINST):
        assert [finding["accepted"] for finding in branch.findings(*flags)] == [None, "small"]
    branch.run("--update", "--accept", "binary", "--only", "field-type-*").expect(0)
    assert [finding["accepted"] for finding in branch.findings(*AGAINST)] == ["small", "binary"]
    assert "pending" not in branch.read(ORDER_LEDGER)


def test_a_pending_acceptance_goes_if_its_change_is_taken_back(branch):
    branch.order("int32 total = 1; bytes note = 2;")
    branch.run("--update", "--accept", "small", "--only", "shop.Order.total").expect(1)
    branch.order("int64 total = 1; string note = 2;")
    branch.run("--update").expect(0)
    branch.order(BROKEN)
    branch.run().expect(1)


@pytest.mark.parametrize("updated", [False, True])
def test_an_acceptance_that_a_cherry_pick_drags_along_waives_nothing(branch, updated):
    accept(branch, BROKEN)
    branch.git("switch", "-qc", "backport", "main")
    branch.git("checkout", "work", "--", ORDER_LEDGER)
    if updated:
        branch.run(*AGAINST, "--update").expect(0)
    branch.commit()
    branch.order(BROKEN)
    if updated:
        regenerate_keeping_ledger(branch)
    branch.run(*AGAINST).expect(1)


def test_lines_that_keeping_both_sides_repeats_waive_nothing(branch):
    accept(branch, BROKEN)
    accept(branch, "uint32 total = 1; string note = 2;")
    branch.git("branch", "-f", "main")
    whole = branch.read(ORDER_LEDGER)
    branch.write(ORDER_LEDGER, whole * 3)
    branch.run(*AGAINST, "--update").expect(0)
    assert branch.read(ORDER_LEDGER) == whole
