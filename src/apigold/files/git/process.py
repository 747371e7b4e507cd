"""Starting git, so that it answers about the repository that is meant and reaches no network."""

import os
import subprocess
from collections.abc import Sequence


def start_git(
    top: str, arguments: Sequence[str], errors: int, bare_folder: str | None = None
) -> subprocess.Popen[bytes]:
    # A hook's GIT_DIR would make git take any folder for the top level; the others change what a path means.
    dropped = (
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_PREFIX",
        "GIT_GLOB_PATHSPECS",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_ICASE_PATHSPECS",
    )
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    if not _is_around(top, os.getcwd()):
        environment.pop("GIT_INDEX_FILE", None)
    if bare_folder:
        environment |= {"GIT_DIR": bare_folder, "GIT_WORK_TREE": bare_folder}
    environment |= {
        "GIT_ALLOW_PROTOCOL": "none",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_FLUSH": "1" if arguments[0] == "check-attr" else "0",
        "GIT_LITERAL_PATHSPECS": "0" if arguments[0] in ("check-ignore", "diff-tree") else "1",
        "LC_ALL": "C",
    }
    return subprocess.Popen(
        ["git", *arguments],
        cwd=bare_folder or top,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
    )


def _is_around(top: str, folder: str) -> bool:
    """Whether `top` is the innermost repository that has the folder."""
    while folder != top:
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return False
        folder = os.path.dirname(folder)
    return True
