"""The GitHub action fetches the releases that a shallow or partial checkout lacks."""

import sysconfig
from pathlib import Path

import pytest
from support import REPOSITORY, spawn


@pytest.mark.parametrize("flags", [[], ["--filter=blob:none"]])
def test_the_action_fetches_the_releases(branch, tmp_path, flags):
    branch.git("config", "uploadpack.allowAnySHA1InWant", "true")
    branch.git("config", "uploadpack.allowFilter", "true")
    branch.git("tag", "v1.0.0")
    branch.write("apigold.toml", 'sources = ["proto"]\nreleases = "v*"\n')
    branch.order("int64 total = 1; bool gift = 3;")
    branch.run("--update", "--accept", "Nobody reads notes").expect(0)
    environment = {"APIGOLD_HOME": str(Path(sysconfig.get_path("scripts")).parent), "DEFAULT_BRANCH": "main"}
    environment["PULL_REQUEST_BASE"] = branch.commit()

    def action_on(fields):
        branch.order(fields)
        branch.run("--update", "--accept", "Left out of the commit").expect(0)
        branch.git("checkout", environment["PULL_REQUEST_BASE"], "--", "goldens/ledger")
        clone = tmp_path / branch.commit()
        branch.git("clone", "-q", "--depth=1", "--no-tags", *flags, branch.root.as_uri(), clone)
        return spawn("bash", REPOSITORY / "action/check.sh", cwd=clone, env=environment)

    action_on("int64 total = 1; string gift = 3;").expect(0, "1 unreleased break")
    action_on("int64 total = 1; bool gift = 3; bool other = 2;").expect(1, "field-number-reused")
