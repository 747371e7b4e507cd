"""Repositories are found in the layout that Bazel documents. `make test-build-tools` runs Bazel itself."""

import json
import os
import shutil
import time

import pytest
from build_layouts import AMOUNT, adopt, amount, order, pinned
from support import Project, symlink


@pytest.fixture
def external(project, tmp_path):
    """The folder that Bazel fetches into, which the workspace's `bazel-out` link leads to."""
    symlink(project / "bazel-out", Project(tmp_path / "output/execroot/_main/bazel-out").root)
    project.write(".gitignore", "/bazel-*\n")
    order(project, "shop/order.proto")
    return Project(tmp_path / "output/external")


def fetch(external, folder, version, kind, inner=""):
    external.write(f"{folder}/{inner}{AMOUNT}", amount(kind))
    external.write(f"{folder}/MODULE.bazel", f'module(name = "money", version = "{version}")')


def edit(project, name, content):
    """Write a file, and wait until the file system's clock tells it from the writes before and after."""
    time.sleep(0.02)
    project.write(name, content)
    time.sleep(0.02)


@pytest.mark.parametrize("folder", ["money+", "money~", "money~{}"])
def test_a_module_counts_only_at_the_version_that_it_states(project, external, folder):
    project.write("MODULE.bazel", 'V = "1.0"\nbazel_dep(name = "money", version = V)')
    project.run("init").expect(2, "bazel fetch //...")
    fetch(external, folder.format("1.0"), "1.0", "int64", "proto/")
    adopt(project)
    assert 'from "@money" at version "1.0"' in pinned(project)
    project.write("MODULE.bazel", 'bazel_dep(name = "money", version = "2.0")')
    project.run().expect(2, "is now at 2.0", "bazel fetch")
    fetch(external, folder.format("2.0"), "2.0", "string", "proto/")
    project.run().expect(1, "money.Amount.units")
    project.run("--update", "--accept", "Upstream did it").expect(0)
    project.write("MODULE.bazel", 'bazel_dep(name = "money", version = "1.5")')
    project.run().expect(2, "is pinned at 2.0", "bazel fetch")


def test_a_version_that_another_module_raises_is_pinned_and_holds_in_a_fresh_clone(project, external):
    project.write("MODULE.bazel", 'bazel_dep(name = "money", version = "1.0")\nbazel_dep(name = "pay", version = "1")')
    external.write("pay+/MODULE.bazel", 'module(version = "1")\nbazel_dep(name = "money", version = "1.0.bcr.1")')
    fetch(external, "money+", "1.0.bcr.1", "int64")
    adopt(project)
    assert 'at version "1.0.bcr.1"' in pinned(project)
    shutil.rmtree(external.root)
    project.run().expect(0)
    project.write("MODULE.bazel", project.read("MODULE.bazel").replace('"1")', '"2")'))
    project.run().expect(2, "bazel build //...")


def test_a_module_that_was_fetched_at_a_higher_version_after_another_upgrade_is_not_judged_by_its_pin(
    project, external
):
    project.write("MODULE.bazel", 'bazel_dep(name = "money", version = "1.0")\nbazel_dep(name = "pay", version = "1")')
    fetch(external, "money+", "1.0", "int64")
    adopt(project)
    project.write("MODULE.bazel", project.read("MODULE.bazel").replace('"1")', '"2")'))
    project.run().expect(0, "may raise @money above 1.0")
    fetch(external, "money+", "2.0", "string")
    project.run().expect(2, "do not settle which version of @money")
    project.git("checkout", "MODULE.bazel")
    assert "note" not in project.run().expect(0).out


def test_the_lock_file_selects_the_version_unless_it_is_older_than_module_bazel(project, external):
    files = ["1.0/MODULE.bazel", "1.2/MODULE.bazel", "1.2/source.json"]
    hashes = {f"https://registry.example/modules/money/{name}": "0" for name in files}
    project.write("MODULE.bazel.lock", json.dumps({"registryFileHashes": hashes}))
    project.write("MODULE.bazel", 'bazel_dep(name = "money", version = "1.0")')
    fetch(external, "money+", "1.2", "int64")
    adopt(project)
    assert 'at version "1.2"' in pinned(project)
    lock = project.read("MODULE.bazel.lock")
    (project / "MODULE.bazel.lock").unlink()
    assert "note" not in project.run().expect(0).out
    project.write("MODULE.bazel.lock", lock)
    project.write("MODULE.bazel", 'bazel_dep(name = "money", version = "2.0")')
    project.run().expect(2, "is now at 2.0")


def adopt_with_lock_file_and_add(project, external, lines):
    hashes = {f"https://registry.example/modules/money/1.0/{name}": "0" for name in ("MODULE.bazel", "source.json")}
    project.write("MODULE.bazel.lock", json.dumps({"registryFileHashes": hashes}))
    project.write("MODULE.bazel", 'bazel_dep(name = "money", version = "1.0")\n')
    fetch(external, "money+", "1.0", "int64")
    adopt(project)
    project.write("MODULE.bazel", project.read("MODULE.bazel") + lines)


def test_a_lock_file_that_lacks_a_new_module_does_not_hide_the_version_that_it_raises(project, external):
    adopt_with_lock_file_and_add(project, external, 'bazel_dep(name = "pay", version = "1")')
    project.run().expect(0, "may raise @money above 1.0")
    external.write("pay+/MODULE.bazel", 'module(version = "1")\nbazel_dep(name = "money", version = "2.0")')
    fetch(external, "money+", "2.0", "string")
    project.run().expect(1, "money.Amount.units")


def test_a_new_patch_counts_as_an_upgrade(project, external):
    adopt_with_lock_file_and_add(project, external, 'single_version_override(module_name = "money", patches = ["a"])')
    project.run().expect(2, "bazel fetch --force")
    time.sleep(0.02)
    fetch(external, "money+", "1.0", "string")
    external.write("@money+.marker", "")
    project.run().expect(1, "money.Amount.units")
    project.run("--update", "--accept", "We patched it").expect(0)
    shutil.rmtree(external.root)
    project.run().expect(0)


@pytest.mark.parametrize(
    "lines",
    [
        'bazel_dep(name = "pay", version = "1")\ngit_override(module_name = "pay", commit = "a")',
        'bazel_dep(name = "pay", version = "1", repo_name = None)',
        'single_version_override(module_name = "pay", version = "1")',
    ],
)
def test_a_lock_file_need_not_list_a_module_that_no_registry_is_asked_for(project, external, lines):
    adopt_with_lock_file_and_add(project, external, lines)
    assert "note" not in project.run().expect(0).err


ARCHIVE = 'name = "money", urls = ["https://example.com/money-%s.zip" % V]'
UNVERSIONED = {
    "WORKSPACE": ("money", {"WORKSPACE": f'V = "@V"\nhttp_archive({ARCHIVE})'}),
    "a macro": (
        "money",
        {
            "WORKSPACE": 'load("//bazel:deps.bzl", "deps")\ndeps()',
            "bazel/deps.bzl": f'load(":versions.bzl", "V")\ndef deps():\n  maybe(http_archive, {ARCHIVE})',
            "bazel/versions.bzl": 'V = "@V"',
        },
    ),
    "use_repo_rule": ("+_repo_rules+money", {"MODULE.bazel": f'V = "@V"\nhttp_archive({ARCHIVE})'}),
    "git_override": (
        "money+",
        {"MODULE.bazel": 'bazel_dep(name = "money")\ngit_override(module_name = "money", commit = "@V")'},
    ),
    "a module that states no version": ("money+", {"MODULE.bazel": 'bazel_dep(name = "money", version = "@V")'}),
}


@pytest.mark.parametrize("case", UNVERSIONED)
def test_a_folder_that_states_no_version_counts_only_if_it_was_fetched_after_the_upgrade(project, external, case):
    folder, files = UNVERSIONED[case]

    def declare(version):
        for name, content in files.items():
            edit(project, name, content.replace("@V", version))

    declare("1.0")
    fetch(external, folder, "", "int64")
    adopt(project)
    declare("1.1")
    project.run().expect(2, "is now at", "bazel ")
    external.write(f"@{folder}.marker", "")
    project.run().expect(0)
    declare("2.0")
    project.run().expect(2, "is now at", "bazel ")
    fetch(external, folder, "", "string")
    os.utime(external / folder / AMOUNT, (0, 0))
    project.run().expect(1, "money.Amount.units")
