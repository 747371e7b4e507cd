"""TensorFlow's own goldens and wheels, which the project does not hold. docs/architecture.md says how to run these."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import files_in, summary

GOLDENS, WHEELS = os.environ.get("TF_GOLDENS"), os.environ.get("TF_WHEELS")
ALIASES = [
    "--alias=tensorflow.train=tensorflow",
    "--alias=tensorflow.summary=tensorflow",
    "--alias=tensorflow.profiler=tensorflow.tfprof",
]
pytestmark = pytest.mark.skipif(not (GOLDENS and WHEELS), reason="needs TF_GOLDENS and TF_WHEELS")


def wheel(version):
    return next(Path(WHEELS).glob(f"tensorflow_cpu-{version}*.whl"))


@pytest.mark.parametrize("which", [0, -1], ids=["first field", "last field"])
def test_each_damaged_golden_is_restored_byte_for_byte(project, which):
    shutil.copytree(GOLDENS, project / "goldens", copy_function=shutil.copyfile)
    whole, command = files_in(project / "goldens"), ("check", wheel("1.15"), "--existing-only", *ALIASES)
    project.run(*command).expect(0)
    damaged = []
    for name, data in whole.items():
        if b"tf_proto" in data and (fields := list(re.finditer(rb"(?ms)^( +)field \{\n.*?^\1\}\n", data))):
            project.write(f"goldens/{name}", data[: fields[which].start()] + data[fields[which].end() :])
            damaged.append(f"goldens/{name}")
    assert len(damaged) > 60 and project.report(*command, "--update")["rewritten"] == sorted(damaged)
    assert files_in(project / "goldens") == whole


def test_a_later_release(project):
    findings = project.findings("check", wheel("2.21"), "--goldens", GOLDENS, "--existing-only", *ALIASES)
    assert summary(f for f in findings if f["level"]) == [("generated-code-changed", "tensorflow.Int64List.value")]
