"""Installs into a clean virtualenv outside the checkout. These download the dependencies."""

import sys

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
    assert (published[1] in started.out) == (route == "git")
    spawn(scripts / "apigold").expect(0)
    spawn(scripts / "apigold", "check", examples / "tensorflow-current", "--report", "html=report.html").expect(
        1, "proof"
    )
    assert "SOFTWARE_TRACE" in project.read("report.html")
