"""Installs into a clean virtualenv outside the checkout. These download the dependencies."""

import sys
import tomllib

import pytest
from support import REPOSITORY, spawn


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_main_job_and_the_html_report_run(project, published, tmp_path, route):
    scripts = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    spawn(sys.executable, "-m", "venv", "--without-pip", scripts.parent).expect(0)
    requirement = f"git+{published[0]}"
    if route == "wheel":
        spawn(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, tmp_path / "apigold").expect(0)
        (requirement,) = tmp_path.glob("apigold-*.whl")
    spawn(sys.executable, "-m", "pip", "--python", scripts.parent, "install", "-q", "--no-compile", requirement).expect(
        0
    )

    examples = REPOSITORY / "examples"
    started = spawn(scripts / "apigold", "init", examples / "tensorflow-earlier").expect(0, "apigold.toml")
    assert "repo: local" in started.out and published[0] not in started.out
    spawn(scripts / "apigold").expect(0)
    spawn(scripts / "apigold", "check", examples / "tensorflow-current", "--report", "html=report.html").expect(
        1, "proof"
    )
    assert "SOFTWARE_TRACE" in project.read("report.html")


def test_the_lowest_versions_that_are_declared_work_and_so_does_an_old_pytest(project, published, tmp_path):
    scripts = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    spawn(sys.executable, "-m", "venv", "--without-pip", scripts.parent).expect(0)
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    lowest = [requirement.replace(">=", "==") for requirement in declared]
    if sys.version_info >= (3, 12):  # The oldest of these have no wheels for it.
        lowest = [pin for pin in lowest if not pin.startswith(("grpcio-tools", "pyyaml"))]
    install = [sys.executable, "-m", "pip", "--python", scripts.parent, "install", "-q", "--no-compile"]
    spawn(*install, tmp_path / "apigold", "pytest==6.2.5", *lowest).expect(0)

    for folder, value in (("old", "a"), ("new", "b")):
        project.schema(
            folder,
            f'import "google/api/annotations.proto"; option go_package = "{value}"; option optimize_for = {"SPEED" if value == "a" else "CODE_SIZE"}; message M {{ string {value} = 1 [deprecated = {str(value == "b").lower()}]; }}',
        )
    spawn(scripts / "apigold", "check", "old", "--update", "--exclude", "x/**").expect(0)
    spawn(scripts / "apigold", "check", "new", "-v", "--report", "html=r.html").expect(
        1, "proof", "option deprecated was"
    )
    project.write("test_any.py", "def test_any(apigold):\n    assert apigold.check")
    spawn(scripts / "pytest", "--assert=plain", "-q").expect(0, "1 passed")
