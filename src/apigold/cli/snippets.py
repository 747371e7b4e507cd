"""Builds the pre-commit and GitHub Actions configuration that `apigold init` prints."""

import json
import os
import re
from importlib import metadata

from apigold.files.tree import relative
from apigold.project.config import CONFIG_NAME

_TEXT = """
Commit the config and the goldens. To protect the numbers that were freed in the past, run: apigold history --update

In .pre-commit-config.yaml:

repos:
  - repo: {url}
    rev: {revision}
    hooks:
      - id: apigold{hook_arguments}

In .github/workflows/apigold.yml:

name: apigold
on: [pull_request, merge_group, push]
permissions:
  contents: read
jobs:
  schema:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: {action}@{revision}{action_inputs}
"""


def snippets(project: str, config_file: str | None, top_level: str | None) -> str:
    url, revision = _origin()
    on_github = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url)
    folder = relative(project, top_level or project)
    hook_arguments = action_inputs = ""
    if folder != ".":
        config = relative(config_file or os.path.join(project, CONFIG_NAME), top_level or project)
        hook_arguments = f"\n        args: [--config, {json.dumps(config)}]"
        action_inputs = f"\n        with:\n          working-directory: {json.dumps(folder)}"
    action = on_github[1] if on_github else "OWNER/apigold"
    return _TEXT.format(
        url=url, revision=revision, action=action, hook_arguments=hook_arguments, action_inputs=action_inputs
    )


def _origin() -> tuple[str, str]:
    """Return the git URL and commit that apigold was installed from, or placeholders if it did not come from git."""
    try:
        record = json.loads(metadata.distribution("apigold").read_text("direct_url.json") or "{}")
        return record["url"], record["vcs_info"]["commit_id"]
    except (metadata.PackageNotFoundError, KeyError, ValueError):
        return "URL_OF_THE_APIGOLD_REPOSITORY", "COMMIT"
