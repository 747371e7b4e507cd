"""The HTML report is sent to other people, so it does not show where things are on its author's machine."""

import os
import re

import pytest
from support import APIGOLD, proto, protoc, spawn

BEFORE, AFTER = proto("message Order { int64 total = 1; }"), proto("message Order { bool total = 1; }")


@pytest.fixture
def home(tmp_path_factory):
    """A folder outside the project, with two versions of a schema."""
    folder = tmp_path_factory.mktemp("machine") / "private home"
    for name, text in {"old": BEFORE, "new": AFTER, "v1/proto": BEFORE, "v2/proto": AFTER}.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "order.proto").write_text(text)
    return folder


def page_of(*arguments, cwd):
    page = spawn(*APIGOLD, *map(str, arguments), "--format", "html", cwd=cwd).expect(1).out
    assert not re.search(r"private home|machine\d|pytest-\d", page)
    return page


@pytest.mark.parametrize("spelling", ["absolute", "relative"])
@pytest.mark.parametrize("run_from", ["the project", "the root"])
def test_sides_outside_the_project(project, home, spelling, run_from):
    cwd = project.root if run_from == "the project" else home.anchor
    sides = [home / side if spelling == "absolute" else os.path.relpath(home / side, cwd) for side in ("old", "new")]
    page = page_of("diff", *sides, "--no-cache", cwd=cwd)
    assert "<b>…/old</b> with <b>…/new</b>" in page and "…/new/order.proto:" in page


def test_sides_of_one_name_are_told_apart(project, home):
    page = page_of("diff", home / "v1/proto", home / "v2/proto", cwd=project.root)
    assert "<b>…/v1/proto</b> with <b>…/v2/proto</b>" in page


def test_a_file_and_a_descriptor_set_with_imports_and_data(project, home):
    protoc(home / "old", "order.proto", f"--descriptor_set_out={home / 'old.binpb'}")
    (home / "order.binpb").write_bytes(b"\x08\x07")
    flags = ("-I", home / "v1", "--data", f"shop.Order={home}/order.binpb")
    page = page_of("diff", home / "old.binpb", home / "new/order.proto", *flags, cwd=project.root)
    assert "record 0 of …/order.binpb" in page and "import-paths = …/v1" in page


def test_the_command_that_a_check_offers(project, home):
    project.write("proto/order.proto", BEFORE)
    arguments = ("check", project / "proto", "--goldens", home / "goldens")
    project.run(*map(str, arguments), "--update").expect(0)
    project.write("proto/order.proto", AFTER)
    assert re.search(
        r"<code>apigold check proto --goldens \S*…/goldens\S* --update", page_of(*arguments, cwd=project.root)
    )


def test_text_of_the_schema_that_looks_like_a_path_is_kept(project):
    project.write(
        "old/order.proto", proto(f'message Order {{ bool on = 1 [json_name = "{project.root.as_posix()}/a"]; }}')
    )
    project.write("new/order.proto", proto("message Order { bool on = 1; }"))
    assert f"{project.root.as_posix()}/a" in project.run("diff", "old", "new", "--format", "html").expect(1).out
