"""The docs' examples are run. In a `console` block `...` stands for any lines."""

import os
import re
import shutil
import sys
import sysconfig

import pytest
import yaml
from support import REPOSITORY, spawn

from apigold.cli.arguments import FLAGS
from apigold.project.config import load_settings

PAGES = [REPOSITORY / "README.md", REPOSITORY / "examples/README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def having(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture
def clone(project):
    for name in ("examples", "goldens"):
        shutil.copytree(REPOSITORY / name, project / name)
    shutil.copy(REPOSITORY / "apigold.toml", project.root)
    return project


@pytest.mark.skipif(sys.platform == "win32", reason="the examples are for a POSIX shell")
@having("console")
def test_commands_print_what_the_page_shows(clone, page):
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))
    script = "".join(f"{{ {command}\n}} 2>&1; printf '\\0'\n" for command, _ in steps)
    path = {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    for (command, shown), printed in zip(steps, spawn("sh", "-c", script, env=path).out.split("\0")[:-1], strict=True):
        pattern = "(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))
        assert re.fullmatch(pattern, printed), f"$ {command}\n{printed}"


def test_the_api_example_runs(clone):
    (example,) = blocks(REPOSITORY / "docs/reference.md", "python")
    spawn(sys.executable, "-c", example).expect(0)


@having("toml")
def test_configs_load(project, page):
    for block in blocks(page, "toml"):
        settings = load_settings([], str(project.write("example.toml", block)), {})
        assert settings.schema.sources or settings[3:] != load_settings([], str(project.write("none.toml", "")), {})[3:]


@having("yaml")
def test_recipes_parse(page):
    assert all(isinstance(yaml.safe_load(block), dict) for block in blocks(page, "yaml"))


def test_every_flag_is_documented():
    reference = (REPOSITORY / "docs/reference.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"(?<![\w-])--?[\w-]+", reference))
    assert [name for flag in FLAGS for name in flag.names.split() if name not in documented] == []


def test_the_table_of_settings_is_current():
    table = spawn(sys.executable, REPOSITORY / "docs/settings_table.py", "--print").expect(0).out
    assert table in (REPOSITORY / "docs/reference.md").read_text(encoding="utf-8"), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
