"""`apigold diff --release VERSION`."""

import pytest

import apigold

SAME, ADDS, BREAKS = (
    "int64 total = 1; string note = 2;",
    "int64 total = 1; string note = 2; bool b = 3;",
    "int64 total = 1;",
)


@pytest.mark.parametrize(
    ("tag", "fields", "too_low", "said", "enough"),
    [
        ("v1.2.3", SAME, "1.2.3", "does not come after 1.2.3", "1.2.4"),
        ("v1.2.3", ADDS, "1.2.4", "a minor release, 1.3.0", "v1.3.0-rc.1"),
        ("api/v1.2.3", BREAKS, "1.10.0", "a major release, 2.0.0", "api/v2.0.0"),
        ("v0.4.1", BREAKS, "0.4.2", "a minor release, 0.5.0", "0.5.0"),
        ("v0.4.1", ADDS, "0.4.0", "does not come after", "0.4.2"),
        ("0.0.3", BREAKS, "0.0.3+build", "does not come after", "0.0.4"),
        ("v2.0.0-rc9", BREAKS, "2.0.0-beta.1", "does not come after", "2.0.0-rc10"),
        ("v1.3.0-rc.1", BREAKS, "1.3.0", "a major release, 2.0.0", "2.0.0"),
    ],
)
def test_a_version_must_be_a_large_enough_step(branch, tag, fields, too_low, said, enough):
    branch.git("tag", tag)
    branch.order(fields)
    branch.run("--update", "--accept", "Nobody reads it").expect(0)
    branch.run("diff", f"git:{tag}", ".", "--release", too_low).expect(1, said)
    branch.run("diff", "git:main", ".", "--release", enough).expect(0)


def test_every_report_says_that_the_version_failed(branch):
    branch.git("tag", "v1.0.0")
    branch.order(ADDS)
    command = ("diff", "git:v1.0.0", ".", "--release", "1.0.1", "--format")
    for format_name in ("text", "json", "markdown", "changelog", "html", "sarif", "junit", "github", "gitlab"):
        assert "promises too much" in branch.run(*command, format_name).expect(1).out, format_name
    branch.run(*command, "html").expect(1, ">Failed<")


def test_a_break_since_the_old_side_counts_even_if_the_releases_setting_leaves_that_side_out(branch):
    branch.git("tag", "v1.0.0")
    branch.write("apigold.toml", 'sources = ["proto"]\nreleases = "v1.0.*"\n')
    branch.order(ADDS)
    branch.commit()
    branch.git("tag", "v1.1.0")
    branch.order(SAME)
    branch.run("diff", "git:v1.1.0", ".", "--release", "1.2.0").expect(1, "major")


def test_the_old_version_may_be_in_the_name_of_a_folder(project):
    project.schema("shop-1.2.0", "message Order {}")
    project.schema("next", "message Order { bool b = 1; }")
    project.run("diff", "shop-1.2.0", "next", "--release", "1.2.1").expect(1, "1.3.0")


def test_a_side_or_a_flag_without_a_version_is_refused(branch):
    branch.run("diff", "git:main", ".", "--release", "1.0.0").expect(2, "needs the version of git:main")
    branch.run("diff", "proto", ".", "--release", "1.0.0").expect(2, "needs the version of")
    branch.git("tag", "v1.0.0")
    branch.run("diff", "git:v1.0.0", ".", "--release", "next").expect(2, "next is no version")


def test_the_python_api_checks_a_version(project, monkeypatch):
    project.schema("shop-1.2.0", "message Order {}")
    project.schema("next", "message Order { string id = 1; }")
    monkeypatch.chdir(project.root)
    assert apigold.diff("shop-1.2.0", "next", release="1.3.0").exit_code == 0
    too_small = apigold.diff("shop-1.2.0", "next", release="1.2.1")
    assert too_small.exit_code == 1 and "minor" in too_small.version_error
