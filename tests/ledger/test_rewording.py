"""Until it is merged, accepting a break again replaces its reason, and no other."""

import re

from support import ORDER_LEDGER


def accept(project, reason, *arguments, against="main"):
    return project.run("--update", "--against", against, "--accept", reason, *arguments)


def reasons(project):
    return sorted(re.findall(r'accepted: "(.*?)"', project.read(ORDER_LEDGER)))


def test_the_new_reason_replaces_the_old_and_still_accepts(branch):
    branch.order("string total = 1; string note = 2;")
    accept(branch, "first").expect(0)
    branch.commit()
    accept(branch, "second").expect(0, "second", "the reason was replaced for: shop.Order.total")
    assert reasons(branch) == ["second"]
    branch.run("--against", "main").expect(0, "second")


def test_other_breaks_keep_their_reasons(branch):
    branch.order("string total = 1; string note = 2;")
    accept(branch, "for total").expect(0)
    branch.order("string total = 1; bool note = 2;")
    accept(branch, "for note", "--only", "shop.*").expect(0)
    accept(branch, "for which?").expect(0, "name the break with --only")
    assert reasons(branch) == ["for note", "for total"]
    accept(branch, "for note, better", "--only", "shop.Order.note").expect(0)
    assert reasons(branch) == ["for note, better", "for total"]


def test_rewording_one_break_accepts_no_other(branch):
    branch.order("string total = 1; bool note = 2;")
    accept(branch, "first", "--only", "shop.Order.total").expect(1)
    accept(branch, "second", "--only", "shop.Order.total").expect(1, "shop.Order.note")
    assert reasons(branch) == ["second"]


def test_a_merged_reason_stays(branch):
    branch.git("tag", "v1")
    branch.order("string total = 1; string note = 2;")
    accept(branch, "merged").expect(0)
    branch.git("branch", "-f", "main", branch.commit())
    accept(branch, "since the tag", against="v1").expect(0, "no error to accept")
    branch.order("bool total = 1; string note = 2;")
    accept(branch, "first").expect(0)
    accept(branch, "second").expect(0)
    assert reasons(branch) == ["merged", "second"]


def test_accepting_an_error_in_one_project_rewords_nothing_in_another(branch):
    branch.write("apigold.toml", 'sources = ["proto"]\n[[projects]]\nname = "b"\nsources = ["b"]\n')
    branch.schema("b", "package jobs; message Job { int32 size = 1; }")
    branch.run("--update").expect(0)
    branch.git("branch", "-f", "main", branch.commit())
    branch.order("string total = 1; string note = 2;")
    accept(branch, "for the order").expect(0)
    branch.schema("b", "package jobs; message Job { string size = 1; }")
    accept(branch, "for the job").expect(0)
    accept(branch, "for which?").expect(0)
    assert reasons(branch) == ["for the order"]
    accept(branch, "better", "--only", "shop.Order.total").expect(0)
    assert reasons(branch) == ["better"]
    branch.run("--against", "main").expect(0, "for the job")
