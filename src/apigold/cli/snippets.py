"""What `apigold init` prints: the pre-commit and GitHub Actions configuration for this project."""

import json
import re
from importlib import metadata

from apigold.config import CONFIG_NAME, Settings
from apigold.files.tree import relative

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


def snippets(settings: Settings, top_level: str | None) -> str:
    url, revision = _origin()
    on_github = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url)
    folder = relative(settings.project, top_level or settings.project)
    config = (
        relative(settings.config_file, top_level or settings.project)
        if settings.config_file
        else f"{folder}/{CONFIG_NAME}"
    )
    nested = folder != "."
    return _TEXT.format(
        url=url,
        revision=revision,
        action=on_github[1] if on_github else "OWNER/apigold",
        hook_arguments=f"\n        args: [--config, {json.dumps(config)}]" * nested,
        action_inputs=f"\n        with:\n          working-directory: {json.dumps(folder)}" * nested,
    )


def _origin() -> tuple[str, str]:
    """Where this apigold was installed from, if that was git; else placeholders."""
    try:
        record = json.loads(metadata.distribution("apigold").read_text("direct_url.json") or "{}")
        return record["url"], record["vcs_info"]["commit_id"]
    except (metadata.PackageNotFoundError, KeyError, ValueError):
        return "URL_OF_THE_APIGOLD_REPOSITORY", "COMMIT"
