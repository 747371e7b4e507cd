"""The commands that a report offers, spelled so that they can be pasted and run."""

import os
import sys
from argparse import Namespace

from apigold.config import Settings
from apigold.files.git import Repository, is_committing
from apigold.files.tree import shown
from apigold.outcome import Outcome
from apigold.report import Style

_REPEATED = {
    "config": "--config",
    "goldens": "--goldens",
    "import_paths": "-I",
    "include": "--include",
    "exclude": "--exclude",
    "level": "--level",
    "direction": "--direction",
    "alias": "--alias",
    "against": "--against",
}
_PATHS = ("config", "goldens", "import_paths")


def style_for(arguments: Namespace, settings: Settings, outcome: Outcome) -> Style:
    style = Style(staged=arguments.staged, verbosity=1 if arguments.verbose else -bool(arguments.quiet))
    if not outcome.report.exit_code:
        return style
    # A hook runs at the top level, and its remedy is pasted wherever the commit was made.
    in_hook = is_committing() or "PRE_COMMIT" in os.environ
    words = _program()
    if arguments.command == "history" or arguments.operands:
        words += ["history" if arguments.command == "history" else "check"]
        words += settings.given_sources if in_hook else arguments.operands
    for name, flag in _REPEATED.items():
        given = getattr(arguments, name)
        for value in [given] if isinstance(given, str) else given or ():
            words += [flag, os.path.abspath(value) if in_hook and name in _PATHS else value]
    if arguments.existing_only:
        words.append("--existing-only")
    base = []
    if arguments.staged and not settings.against and outcome.top_level:
        base = ["--against", Repository(outcome.top_level).base_of_commit()]
    lifted = ["--no-against"] if arguments.no_against else []
    # `git commit -a` stages into an index of its own, which is gone by the time the remedy is run.
    index_lasts = os.path.basename(os.environ.get("GIT_INDEX_FILE", "index")) == "index"
    updating = ["--staged", *lifted] if arguments.staged and index_lasts else base or lifted
    return style._replace(
        update_command=_joined([*words, *updating, "--update"]),
        fix_command=_joined([*words, *(base or lifted), "--fix"]),
    )


def _program() -> list[str]:
    import shutil

    # pre-commit puts its own environment on the PATH, but only while the hook runs.
    under_pre_commit = "PRE_COMMIT" in os.environ
    in_ci = "GITHUB_ACTIONS" in os.environ or "GITLAB_CI" in os.environ  # The reader will run it elsewhere.
    if in_ci or (shutil.which("apigold") and not under_pre_commit):
        return ["apigold"]
    script = os.path.abspath(sys.argv[0])
    if os.path.basename(script) == "apigold" and not under_pre_commit:
        return [path if "/" in (path := shown(script)) else script]
    return [sys.executable, "-m", "apigold"]


def _joined(words: list[str]) -> str:
    import shlex
    import subprocess

    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
