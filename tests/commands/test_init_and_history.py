import re
import tomllib

import pytest
from support import ORDER, ORDER_LEDGER, files_in, proto, summary


def test_init_finds_roots_and_overwrites_nothing(project):
    project.git("init", "-q")
    project.write("api/proto/shop/order.proto", proto('import "v/money.proto"; message Order { v.Money m = 1; }'))
    project.write("third_party/v/money.proto", proto("package v; message Money {}"))
    project.run("init").expect(0, "created apigold.toml", "- id: apigold")
    config = tomllib.loads(project.read("apigold.toml"))
    assert (config["sources"], config["import-paths"]) == (["api/proto"], ["third_party"])
    project.run().expect(0)
    project.write("api/proto/shop/order.proto", proto("message Order {}"))
    before = files_in(project.root)
    project.run("init").expect(0, "left as it is")
    assert files_in(project.root) == before


@pytest.mark.parametrize("content", [None, "broken"])
def test_init_writes_nothing_without_a_schema_that_compiles(project, content):
    if content:
        project.write("a.proto", content)
    project.run("init").expect(2)
    assert set(files_in(project.root)) <= {"a.proto"}


@pytest.fixture
def past(project):
    """A field freed in one folder, and taken after the file has moved; a commit between them does not compile."""
    project.git("init", "-qb", "main")
    padding = "".join(f"// A comment that lets git see the move, line {number}.\n" for number in range(20))

    def step(path, fields):
        for old in project.root.rglob("order.proto"):
            old.unlink()
        project.write(path, proto(f"{padding}message Order {{ {fields} }}"))
        return project.commit()[:10]

    step("old/shop/order.proto", "int64 total = 1; string note = 2; bool spare = 3;")
    commits = {
        "freed": step("old/shop/order.proto", "int64 total = 1;"),
        "broken": step("old/shop/order.proto", "int64 = ;"),
    }
    step(ORDER, "int64 total = 1;")
    project.git("switch", "-qc", "side")
    step(ORDER, "int64 total = 1; bool never_merged = 9;")
    step(ORDER, "int64 total = 1; bool gift = 2;")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    commits["taken"] = project.git("rev-parse", "HEAD")[:10]
    project.run("init").expect(0)
    return commits


def test_history_names_both_commits_and_those_that_do_not_compile(project, past):
    before = files_in(project.root)
    project.run("history").expect(
        1,
        f"(freed in {past['freed']}, taken in {past['taken']})",
        f"{past['broken']} does not compile",
        "history --update",
    )
    errors = [finding for finding in project.findings("history") if finding["severity"] == "error"]
    assert summary(errors) == [("field-number-reused", "shop.Order.gift")] and errors[0]["file"] == ORDER
    assert files_in(project.root) == before


def test_history_protects_from_the_first_day(project, past):
    project.run("history", "--update").expect(0)
    assert re.findall(r"retired \{ number: (\d)", project.read(ORDER_LEDGER)) == ["2", "3"]
    before = files_in(project.root)
    for command in ([], ["history"], ["history", "--update"], ["--against", "HEAD"], ["--against", "HEAD", "--update"]):
        project.run(*command).expect(0)
    assert files_in(project.root) == before
    project.order("int64 total = 1; bool gift = 2; string wrap = 3;")
    for flags in ([], ["--against", "HEAD"]):
        assert summary(project.findings(*flags)) == [("field-number-reused", "shop.Order.wrap")]


def test_history_tells_reuse_from_renames_and_restorations(project):
    project.git("init", "-q")
    for fields, values in (
        ("int64 a = 1; bool b = 2; bool c = 3; int32 d = 4;", "X = 1; Y = 2;"),
        ("int64 renamed = 1; int32 c = 3; int32 d = 4;", "X = 1;"),
        ("int64 renamed = 1; bool b = 2; int32 c = 4; int32 d = 3;", "X = 1; W = 2;"),
    ):
        project.order(fields, f"enum State {{ Z = 0; {values} }}")
        project.commit()
    errors = summary(finding for finding in project.findings("history") if finding["severity"] == "error")
    assert errors == [("enum-value-number-reused", "shop.State.W"), ("field-number-changed", "shop.Order.d")]
    project.run("history", "--update").expect(0)
    project.run("--update").expect(0)


def test_history_refuses_a_shallow_clone(project, past, tmp_path):
    project.commit()
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), tmp_path / "shallow")
    project.run("history", "--config", tmp_path / "shallow/apigold.toml").expect(2, "git fetch --unshallow")
