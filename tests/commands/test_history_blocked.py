"""`apigold history --blocked`."""

import pytest
from support import ORDER, files_in


@pytest.fixture
def commit(project):
    project.git("init", "-qb", "main")
    project.write("apigold.toml", 'sources = ["proto"]\n')

    def commit_fields(fields):
        project.order(fields)
        return project.commit()

    return commit_fields


def blocked(project, *flags):
    report = project.run("history", "--blocked", "--format", "json", *flags).expect(0).json
    return {each["commit"]: [finding["rule"] for finding in each["findings"]] for each in report["blocked"]}


def test_the_commits_that_the_settings_stop_are_listed_and_nothing_is_written(project, commit):
    commit("int64 total = 1; string note = 2;")
    renamed = commit("int64 total = 1; string memo = 2;")
    added = commit("int64 total = 1; string memo = 2; bool gift = 3;")
    retyped = commit("string total = 1; string memo = 2; bool gift = 3;")
    files = files_in(project.root)
    assert blocked(project) == {retyped: ["field-type-changed"], renamed: ["field-renamed"]}
    assert list(blocked(project, "--level", "wire")) == list(blocked(project, "--since", added)) == [retyped]
    project.run("history", "--blocked").expect(0, retyped[:10], "shop.Order.total", "2 of the 3 commits")
    assert files_in(project.root) == files


def test_a_reuse_is_listed_once_although_there_was_no_ledger(project, commit):
    commit("int64 total = 1; string note = 2;")
    removed = commit("int64 total = 1;")
    reused = commit("int64 total = 1; bool gift = 2;")
    commit("int64 total = 1; bool gift = 2; bool more = 3;")
    assert blocked(project) == {reused: ["field-number-reused"], removed: ["field-removed"]}


def test_a_break_that_its_commit_accepted_was_not_stopped(project, commit):
    commit("int64 total = 1;")
    project.run("--update").expect(0)
    project.order("int32 total = 1;")
    project.run("--update", "--accept", "Totals are small").expect(0)
    project.commit()
    unaccepted = commit("string total = 1;")
    assert list(blocked(project)) == [unaccepted]


def test_only_the_releases_before_a_commit_count_for_it(project, commit):
    project.write("apigold.toml", 'sources = ["proto"]\nreleases = "v*"\n')
    commit("int64 total = 1;")
    project.git("tag", "v1.0.0")
    commit("int64 total = 1; string note = 2;")
    commit("int64 total = 1; int64 note = 2;")
    commit("int64 total = 1; bool note = 2;")
    project.git("tag", "v1.1.0")
    removed = commit("int64 total = 1;")
    assert list(blocked(project)) == [removed]


def test_a_commit_that_does_not_compile_is_named(project, commit):
    commit("int64 total = 1;")
    project.write(ORDER, "message {")
    broken = project.commit()
    commit("int64 total = 1;")
    project.run("history", "--blocked").expect(0, f"{broken[:10]} does not compile", "stopped 0 of")


@pytest.mark.parametrize("flags", [["--blocked", "--update"], ["--blocked", "--format", "html"], ["--level", "wire"]])
def test_flags_that_would_have_no_effect_are_refused(project, flags):
    project.run("history", *flags).expect(2, "--blocked")


def test_plain_history_fails_only_on_the_reuse_of_a_released_number(project, commit):
    project.write("apigold.toml", 'sources = ["proto"]\nreleases = "v*"\n')
    commit("int64 total = 1;")
    project.git("tag", "v1.0.0")
    for fields in ("int64 total = 1; string note = 2;", "int64 total = 1;", "int64 total = 1; bool gift = 2;"):
        commit(fields)
    project.run("history").expect(3, "unreleased: shop.Order.gift")
    commit("bool gift = 2;")
    commit("string id = 1; bool gift = 2;")
    errors = [each for each in project.findings("history") if each["severity"] == "error"]
    assert [(each["symbol"], each["released"]) for each in errors] == [("shop.Order.id", "v1.0.0")]


def test_a_commit_that_lowers_a_limit_in_a_nanopb_options_file_is_listed(project, commit):
    def commit_limit(size):
        project.write("proto/shop/order.options", f"shop.Order.note max_size:{size}\n")
        return commit("string note = 1;")

    commit("string note = 1;")
    first = commit_limit(32)
    lowered = commit_limit(16)
    commit("string note = 1; bool gift = 2;")
    assert blocked(project, "--since", first) == {lowered: ["nanopb-limit-lowered"]}
    assert lowered in blocked(project)


def test_the_markdown_list_escapes_a_subject(project, commit):
    commit("int64 total = 1;")
    commit("string total = 1;")
    project.git("commit", "--amend", "-qm", "Use <b>text</b>")
    listed = project.run("history", "--blocked", "--format", "markdown").expect(0, "1 of the 1 commit").out
    assert "Use \\<b\\>text" in listed and "  - shop.Order.total was int64" in listed
