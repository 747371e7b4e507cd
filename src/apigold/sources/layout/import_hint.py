"""Looking around for the import root that a missing import is relative to."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from apigold.files.tree import is_plain_relative

_MOST_FOLDERS = 20_000


def root_holding(name: str, roots: Sequence[str], project: str) -> str | None:
    if not is_plain_relative(name):
        return None
    candidates = islice(_nearby(roots, project), _MOST_FOLDERS)
    return next((folder for folder in candidates if os.path.isfile(os.path.join(folder, name))), None)


def _nearby(roots: Sequence[str], project: str) -> Iterator[str]:
    for root in roots:
        while root != os.path.dirname(root):
            yield root
            root = os.path.dirname(root)
    for start in (project, *map(os.path.dirname, roots)):
        for folder, subfolders, _ in os.walk(start):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            yield folder
