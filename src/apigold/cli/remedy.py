"""The commands that a report offers, spelled so that they can be pasted and run."""

import os
import sys
from argparse import Namespace

from apigold.config import Settings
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


def style_for(arguments: Namespace, settings: Settings, outcome: Outcome) -> Style:
    style = Style(staged=arguments.staged, verbosity=1 if arguments.verbose else -bool(arguments.quiet))
    if not outcome.report.exit_code:
        return style
    words = _program()
    if arguments.command == "history" or arguments.operands:
        words += ["history" if arguments.command == "history" else "check", *arguments.operands]
    for name, flag in _REPEATED.items():
        given = getattr(arguments, name)
        words += [word for value in ([given] if isinstance(given, str) else given or ()) for word in (flag, value)]
    words += ["--existing-only"] * bool(arguments.existing_only) + ["--no-against"] * bool(
        arguments.no_against and not arguments.staged
    )
    base = ["--against", "HEAD"] * (arguments.staged and not settings.against)
    # `git commit -a` stages into an index of its own, which is gone by the time the remedy is run.
    index_lasts = os.path.basename(os.environ.get("GIT_INDEX_FILE", "index")) == "index"
    updating = ["--staged"] if arguments.staged and index_lasts else base
    return style._replace(
        update_command=_joined([*words, *updating, "--update"]), fix_command=_joined([*words, *base, "--fix"])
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
