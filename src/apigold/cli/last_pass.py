"""A check that passed without a word passes again, as long as nothing that it looked at has changed.

This is the commonest run of all, and it is answered before the rest of apigold is imported.
"""

import marshal
import os
import sys
from collections.abc import Sequence

from apigold.files.cache import Cache, cache_folder_for
from apigold.files.inputs import Inputs

# The variables that say where things are, to git, Go, buf or Python.
_VARIABLES = ("GIT", "GO", "BUF_", "XDG_", "HOME", "PYTHON")
# These differ in every commit or CI job, and mean nothing to a check.
_IGNORED = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GITHUB_", "GITLAB_")


def output_if_unchanged(argv: Sequence[str]) -> str | None:
    record = None if "--no-cache" in argv else _cache().load(_key(argv))
    if not record:
        return None
    inputs = Inputs()
    output, inputs.kinds, inputs.stamps, inputs.listings, inputs.answers = marshal.loads(record)
    if inputs.are_unchanged():
        return str(output)
    _cache().forget(_key(argv))
    return None


def remember(argv: Sequence[str], inputs: Inputs, output: str) -> None:
    # Windows has no change time, and a modification time can be put back.
    if inputs.is_complete and output.isascii() and sys.platform != "win32":
        _cache().save(_key(argv), marshal.dumps((output, inputs.kinds, inputs.stamps, inputs.listings, inputs.answers)))


def _key(argv: Sequence[str]) -> object:
    variables = sorted(
        item for item in os.environ.items() if item[0].startswith(_VARIABLES) and not item[0].startswith(_IGNORED)
    )
    return "last pass", list(argv), os.getcwd(), sys.prefix, variables


def _cache() -> Cache:
    return Cache(cache_folder_for(os.getcwd()))
