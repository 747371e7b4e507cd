"""What a small run imports, since imports take most of its time."""

import sys

import platformdirs
import pytest
from support import WINDOWS, spawn

from apigold.files.cache import cache_folder_for

NEEDED_LIBRARIES = {"apigold", "google", "grpc_tools"} | ({"colorama"} if WINDOWS else set())
# No common run needs any of these.
SLOW_STANDARD_MODULES = "ast concurrent.futures dataclasses decimal difflib gzip importlib.metadata inspect logging "
SLOW_STANDARD_MODULES += "json pathlib pkgutil textwrap urllib xml zipfile"
RARELY_USED_PACKAGES = "commands.init contracts.patterns contracts.validation.constraints data layout.discovery "
RARELY_USED_PACKAGES += "layout.dependencies.managers repair engine.overrides.unmatched files.git.sparse "
RARELY_USED_PACKAGES += "compare.matching.types engine.bases.moves"
RARELY_NEEDED = {*SLOW_STANDARD_MODULES.split(), *(f"apigold.{name}" for name in RARELY_USED_PACKAGES.split())}


def imported_by(*arguments, expected):
    """Run apigold, and return the modules that it adds to those that Python starts with."""
    script = "import sys; old = set(sys.modules); from apigold.cli import main; main(); print(*set(sys.modules) - old)"
    return set(spawn(sys.executable, "-c", script, *arguments).expect(0, expected).out.splitlines()[-1].split())


def libraries_in(modules):
    return {name.partition(".")[0] for name in modules} - sys.stdlib_module_names


@pytest.mark.parametrize("arguments", ["", "--against main --changed --no-cache"])
def test_a_break_is_reported_with_no_library_but_protobuf(branch, arguments):
    branch.order("string total = 1; string note = 2;")
    modules = imported_by(*arguments.split(), expected="field-type-changed")
    assert "apigold.rules.options.validation.checks" in modules
    assert libraries_in(modules) == NEEDED_LIBRARIES
    assert not modules & RARELY_NEEDED


@pytest.mark.parametrize("arguments", ["", "--against main"])
def test_a_warm_run_with_nothing_to_judge_imports_no_rule_and_no_compiler(branch, arguments):
    branch.run(*arguments.split()).expect(0)
    modules = imported_by(*arguments.split(), expected="current")
    assert libraries_in(modules) == NEEDED_LIBRARIES
    assert not modules & {*RARELY_NEEDED, "apigold.rules", "apigold.schema", "google.protobuf.descriptor_pb2"}


def test_protoc_can_be_asked_before_protobuf_is_imported():
    script = "import sys, apigold.compiler.compiler; print(*sys.modules)"
    assert "google.protobuf.descriptor_pb2" not in spawn(sys.executable, "-c", script).expect(0).out.split()


def test_the_command_imports_rules_while_protoc_has_written_nothing(shop):
    shop.order("this does not compile")
    imports = spawn(sys.executable, "-X", "importtime", "-m", "apigold").expect(2, "order.proto").err
    assert "apigold.rules.catalog" in imports


def test_the_command_has_ended_protoc_when_it_exits(shop):
    shop.order("int32 total = 1; string note = 2;")
    script = "import os; from apigold.cli import run; from apigold.compiler.protoc_client import _idle_servers; "
    script += "os._exit = lambda code: print('still running:', len(_idle_servers)); run()"
    spawn(sys.executable, "-c", script).expect(0, "field-type-changed", "still running: 0")


def test_the_cache_is_in_the_platforms_cache_folder(project, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert cache_folder_for(str(project.root)) == platformdirs.user_cache_dir("apigold", appauthor=False)
