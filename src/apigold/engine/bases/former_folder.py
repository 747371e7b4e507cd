"""Finds where a base commit keeps a project's goldens, after the goldens folder was moved or renamed."""

import itertools
import os
import posixpath
import shlex
from collections.abc import Collection
from typing import NamedTuple

from apigold.base.errors import ApigoldError
from apigold.base.full_names import simple_name
from apigold.files.git.tree import GitTree
from apigold.files.tree import Tree, shown
from apigold.project.config import CONFIG_NAME
from apigold.store import names
from apigold.store.snapshot import Snapshot
from apigold.store.stored_goldens import StoredGoldens


class FormerFolder(NamedTuple):
    """The old goldens folder. `is_shared` means that it is still in use, so another project may own part of it."""

    path: str
    is_shared: bool


def find_former_folder(
    today: Snapshot, own_folder: str, base: GitTree, here: Tree, project: str
) -> FormerFolder | None:
    """Return the folder of `base` whose goldens best match the schema, or None if the project is new.

    `here` is the tree being checked. If no folder is clearly the best, an error asks for `--moved-from`.
    """
    own = {path for path in today.digests if not path.startswith(names.IMPORTS)}
    emptied, shared = {}, {}
    for folder, goldens in _goldens_folders(base, own).items():
        left = StoredGoldens(here.folder(folder))
        if left.is_empty:
            emptied[folder] = goldens
            continue
        ours = set(filter(names.is_message_path, goldens & own))
        # The folder is still in use. Matching names are not enough, since a new project may be a copy of another.
        # Some of the matching goldens must have left the folder, or the folder must lie in this project.
        if ours - left.digests.keys() or (ours and project_of(folder, here, base.repository.top) == project):
            shared[folder] = len(ours)

    ranked = sorted(
        (
            (_similarity(own, goldens), _common_suffix_length(folder, own_folder), folder)
            for folder, goldens in emptied.items()
        ),
        reverse=True,
    )
    if shared and not (ranked and ranked[0][0][0]):
        return FormerFolder(max(shared, key=shared.__getitem__), is_shared=True)
    if emptied:
        ranked = [
            row for row in ranked if not _matches_another_project(emptied[row[2]], row[0], own_folder, base, here)
        ]
    if not ranked:
        return None
    is_tied = len(ranked) > 1 and ranked[0][:2] == ranked[1][:2]
    if any(ranked[0][0]) and not is_tied:
        return FormerFolder(ranked[0][2], is_shared=False)
    folders = " and ".join(shown(folder) for *_, folder in ranked[:3])
    raise ApigoldError(
        f"{base.name} has no goldens in {shown(own_folder)}, but has some in {folders} that are gone. "
        f"If they were this project's, pass --moved-from {shlex.quote(shown(ranked[0][2]))}; "
        f"if this project is new, pass --moved-from {shlex.quote(shown(own_folder))} (`moved-from` in the config)"
    )


def _goldens_folders(base: GitTree, own: Collection[str]) -> dict[str, set[str]]:
    """Map each goldens folder in the commit to its goldens. Such a folder has a FORMAT file or one of `own`."""
    paths = [entry.path for entry in base.repository.entries(base.commit, "")]
    prefixes = {path.removesuffix(names.FORMAT_FILE) for path in paths if posixpath.basename(path) == names.FORMAT_FILE}
    for path in paths:
        folder, name = posixpath.split(path)
        if name in own and f"{posixpath.basename(folder)}/" not in (names.IMPORTS, names.LEDGER):
            prefixes.add(path.removesuffix(name))
    goldens = [path for path in paths if path.endswith(names.SUFFIX)]
    found = {prefix: {path.removeprefix(prefix) for path in goldens if path.startswith(prefix)} for prefix in prefixes}
    return {
        os.path.normpath(os.path.join(base.repository.top, prefix)): inside
        for prefix, inside in found.items()
        if inside
    }


def _similarity(own: Collection[str], others: Collection[str]) -> tuple[int, int, int]:
    """Count what two sets of goldens share: full names of messages, simple names of messages, and file names."""
    messages = [{path for path in paths if names.is_message_path(path)} for paths in (own, others)]
    simple = [{simple_name(names.subject_of(path)) for path in paths} for paths in messages]
    files = [{posixpath.basename(path) for path in paths if path.startswith(names.FILES)} for paths in (own, others)]
    return len(messages[0] & messages[1]), len(simple[0] & simple[1]), len(files[0] & files[1])


def _common_suffix_length(one: str, other: str) -> int:
    pairs = zip(reversed(one.split(os.sep)), reversed(other.split(os.sep)), strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _matches_another_project(
    goldens: Collection[str], similarity: tuple[int, int, int], own_folder: str, base: GitTree, here: Tree
) -> bool:
    """Return whether these goldens match another new goldens folder better than they match this project."""
    top = here.folder(base.repository.top)
    for marker in top.listing(names.FORMAT_FILE, "ignored"):
        folder = os.path.dirname(top.disk_path(marker))
        is_new = folder != own_folder and base.folder(folder).digest(names.FORMAT_FILE) is None
        if is_new and _similarity(here.folder(folder).listing(names.SUFFIX, "nothing"), goldens) > similarity:
            return True
    return False


def project_of(folder: str, here: Tree, top: str) -> str:
    """Return the nearest folder, at or above `folder`, that has a config file, or else the top of the repository."""
    while folder != top and not any(map(here.folder(folder).digest, (CONFIG_NAME, "pyproject.toml"))):
        folder = os.path.dirname(folder)
    return folder
