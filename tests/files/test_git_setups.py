"""Git as people set it up: each way gives the right verdict, or says what to run."""

import re
import shlex
import sys

import pytest
from branches import AGAINST, BROKEN, accept, regenerate
from support import ORDER, ORDER_LEDGER, Project, files_in, proto

FILE_PROTOCOL = ("-c", "protocol.file.allow=always")


def follow_advice(project, result):
    project.git(*FILE_PROTOCOL, *shlex.split(re.search(r"[Rr]un: git (.*)", result.expect(2).err)[1]))


@pytest.fixture
def outer(project, tmp_path):
    """A project whose submodule has an int32 at the tag v1, and a string at v2."""
    inner = Project(tmp_path / "inner")
    inner.git("init", "-qb", "main")
    for kind in ("int32", "string"):
        inner.write("leg.proto", proto(f"package ferry; message Leg {{ {kind} cars = 1; }}"))
        inner.commit()
    project.git("init", "-qb", "main")
    project.git(*FILE_PROTOCOL, "submodule", "add", "-q", inner.root, "proto/ferry")
    project.order("int64 total = 1;")
    project.write("apigold.toml", 'sources = ["proto"]')
    for tag, commit in (("v1", "main~1"), ("v2", "main")):
        project.git("-C", "proto/ferry", "checkout", "-q", commit)
        project.run("--update", "--accept", "intended").expect(0)
        project.git("tag", tag, project.commit())
    return project


def test_a_submodule_is_read_as_each_commit_has_it(outer):
    for old, new in (("git:v1", "git:v2"), ("git:v1", "proto"), ("git:v1:proto/ferry", "git:v2:proto/ferry")):
        outer.run("diff", old, new).expect(None, "ferry.Leg.cars was int32")
    outer.git("-C", "proto/ferry", "checkout", "-q", "main~1")
    outer.run("--staged").expect(0)
    outer.git("add", "-A")
    outer.run("--staged").expect(1)


@pytest.mark.parametrize("command", [["--update", "--accept", "gone"], ["--staged"], ["diff", "git:v1", "git:v2"]])
def test_a_submodule_that_is_not_checked_out(outer, tmp_path, command):
    outer.git("clone", "-q", outer.root, tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    follow_advice(clone, clone.run(*command))
    assert "removed" not in clone.run(*command).out and clone.git("status", "--short") == ""


@pytest.mark.parametrize("index", ["--no-sparse-index", "--sparse-index"])
def test_what_a_sparse_checkout_leaves_out_has_not_gone(branch, index):
    branch.write("proto/user/user.proto", proto("message User {}"))
    accept(branch, "int64 total = 1;")
    branch.git("sparse-checkout", "set", "--cone", index, "proto/shop", "goldens")
    before = files_in(branch / "goldens")
    for flags in ([], ["--staged"], ["--update"], AGAINST):
        branch.run(*flags).expect(0)
    assert files_in(branch / "goldens") == before
    branch.git("sparse-checkout", "set", "proto/shop")
    branch.order("int64 total = 1; bool gift = 2;")
    branch.run().expect(1, "field-number-reused")
    branch.order("int64 total = 1; bool gift = 3;")
    follow_advice(branch, branch.run("--update"))
    branch.run("--update").expect(0)
    assert (branch / ORDER_LEDGER).exists()


@pytest.mark.parametrize("without", ["blob:none", "tree:0"])
def test_a_partial_clone_is_told_a_command_that_works(branch, tmp_path, without):
    branch.order(BROKEN)
    regenerate(branch)
    branch.commit()
    branch.git("config", "uploadpack.allowFilter", "true")
    branch.git("clone", "-q", f"--filter={without}", branch.root.as_uri(), tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    follow_advice(clone, clone.run(*AGAINST))
    clone.run(*AGAINST).expect(1)


@pytest.mark.skipif(sys.platform == "win32", reason="the filter is a POSIX command")
def test_files_under_a_filter(shop):
    shop.git("init", "-qb", "main")
    shop.git("config", "filter.wrap.clean", "base64")
    shop.git("config", "filter.wrap.smudge", "base64 -d")
    shop.write(".gitattributes", "*.pbtxt filter=wrap\n*.proto filter=wrap\n*.toml filter=wrap\n")
    shop.commit()
    shop.git("switch", "-qc", "work")
    accept(shop, "int64 total = 1;", "unused")
    shop.run("--staged").expect(0)
    shop.run(*AGAINST).expect(0, "unused")
    shop.order("int64 total = 1; bool gift = 2;")
    shop.commit()
    shop.run("history").expect(1, "field-number-reused")


def test_a_file_that_is_only_intended_is_not_in_the_commit(branch):
    branch.write("proto/draft.proto", proto("message Draft {}"))
    branch.git("add", "-N", "proto/draft.proto")
    branch.run("--staged").expect(0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_link_from_outside_leads_into_the_index(branch, tmp_path):
    (tmp_path / "gopath").mkdir()
    (tmp_path / "gopath/api").symlink_to(branch / "proto")
    branch.write("apigold.toml", 'sources = ["../gopath"]')
    regenerate(branch)
    branch.commit()
    whole = branch.read(ORDER)
    branch.order(BROKEN)
    branch.run("--staged").expect(0)
    branch.git("add", "-A")
    branch.write(ORDER, whole)
    branch.run("--staged").expect(1)


def test_no_setting_of_the_users_changes_the_history(branch):
    branch.order("int64 total = 1; string note = 2; bool gift = 3;")
    branch.commit()
    branch.git("switch", "-q", "main")
    branch.git("merge", "-q", "--no-ff", "--no-edit", "work")
    for fields in ("int64 total = 1;", "int64 total = 1; string wrap = 3;"):
        branch.order(fields)
        branch.commit()
    expected = branch.run("history").expect(1)
    settings = "log.diffMerges=combined log.showRoot=false color.ui=always i18n.logOutputEncoding=UTF-16 core.abbrev=7"
    for setting in settings.split():
        branch.git("config", *setting.split("="))
    assert branch.run("history") == expected
