"""The hook stops a commit only for what that commit does."""

import shlex
import sys

import pytest
from support import APIGOLD, ORDER_LEDGER, Project, proto, protoc, spawn

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these hooks are shell scripts")
GROWN = "int64 total = 1; string note = 2; bool gift = 3"


def install(project, *flags):
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {shlex.join([*APIGOLD, '--hook', *flags])}\n").chmod(0o755)


def commit(project, *flags):
    return spawn("git", "commit", "-m", "Change", *flags, cwd=project.root)


def commit_file(project, name, content):
    project.write(name, content)
    project.git("add", name)
    return commit(project)


@pytest.mark.parametrize("clone_flags", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_without_the_base_is_judged_against_head(branch, tmp_path, clone_flags):
    branch.write("apigold.toml", 'sources = ["proto"]\nagainst = "main"\n')
    branch.commit()
    branch.git("clone", "-q", "--depth=1", clone_flags, branch.root.as_uri(), tmp_path / "job")
    job = Project(tmp_path / "job")
    job.run("--hook").expect(0, "against HEAD instead of main", "git fetch")
    job.run().expect(2, "git fetch")
    job.run("--hook", "--against", "main").expect(2, "git fetch")
    job.order("int32 total = 1; string note = 2")
    job.run("--update", "--no-against", "--accept", "Totals are small").expect(0)
    job.git("clean", "-fdq")
    job.run("--hook").expect(1, "field-type-changed", "--against HEAD --update")


def test_a_missing_base_is_an_error_in_a_whole_clone(branch):
    branch.write("apigold.toml", 'sources = ["proto"]\nagainst = "mian"\n')
    branch.run("--hook").expect(2, "mian")


@pytest.mark.parametrize("flags", [[], ["--update"]])
def test_goldens_that_were_stale_stop_only_a_commit_to_the_schema(branch, flags):
    branch.order(GROWN)
    branch.commit()
    install(branch, *flags)
    commit_file(branch, "README", "Hello").expect(0, "already stale in HEAD")
    assert branch.git("status", "--short") == ""
    branch.run("--hook").expect(3)
    commit_file(branch, "proto/shop/user.proto", proto("message User {}")).expect(1, "stale")


def test_a_break_in_head_still_stops_every_commit(branch):
    branch.order("int32 total = 1; string note = 2")
    branch.commit()
    install(branch)
    commit_file(branch, "README", "Hello").expect(1, "field-type-changed")


def test_a_commit_that_changes_the_schema_through_another_file_is_stopped(branch):
    def build():
        protoc(branch / "proto", f"-o{branch / 'api.binpb'}", "shop/order.proto")

    build()
    branch.write("apigold.toml", 'sources = ["api.binpb"]\n')
    branch.commit()
    install(branch)
    branch.order(GROWN)
    build()
    commit(branch, "api.binpb").expect(1, "stale")


def test_commit_all_fails_once_under_the_update_hook(branch):
    branch.write("apigold.toml", 'sources = ["proto"]\nlevel = "wire"\n')
    branch.commit()
    install(branch, "--update")
    branch.write("notes.txt", "Private")
    branch.order('int64 total = 1; reserved 2; reserved "note"', "message Coupon {}")
    commit(branch, "-a").expect(1, "run it again")
    commit(branch, "-a").expect(0, "added to this commit", ORDER_LEDGER)
    assert branch.git("status", "--short") == "?? notes.txt"
    branch.order('int32 total = 1; reserved 2; reserved "note"', "message Coupon {}")
    for _ in range(2):
        commit(branch, "-a").expect(1, "field-type-changed")
