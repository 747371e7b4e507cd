"""The .proto files of each first-parent commit, and which of them are the schema's, through every move."""

import posixpath
from collections.abc import Callable, Iterator
from typing import NamedTuple

from apigold.files.git import Repository
from apigold.files.tree import is_clutter


class Commit(NamedTuple):
    """`blobs` has None for a file that was deleted. `moves` maps a new path to its old one."""

    id: str
    blobs: dict[str, str | None]
    moves: dict[str, str]


def commits_touching_protos(repository: Repository) -> list[Commit]:
    """Oldest first."""
    # Plumbing, because `git log` follows the user's settings for merges, encodings and more.
    lines = repository.run("rev-list", "--first-parent", "--parents", "--reverse", "HEAD", "--").splitlines()
    with_first_parents = "".join(" ".join(line.split()[:2]) + "\n" for line in lines)
    options = ("--stdin", "--root", "-r", "-z", "-M", "-l0", "--no-abbrev")
    log = repository.run("diff-tree", *options, "--", "*.proto", given=with_first_parents)
    commits: list[Commit] = []
    cells: Iterator[str] = iter(log.split("\0"))
    for cell in map(str.strip, cells):
        if cell.startswith(":"):
            _, mode, _, blob, status = cell.split(" ")
            path = next(cells)
            if status.startswith("R"):
                commits[-1].blobs.setdefault(path, None)
                commits[-1].moves[(moved := next(cells))] = path
                path = moved
            if not any(map(is_clutter, path.split("/")[:-1])):
                commits[-1].blobs[path] = blob if mode.startswith("100") else None
        elif cell:
            commits.append(Commit(cell, {}, {}))
    return commits


def following_moves(commits: list[Commit], is_own: Callable[[str], bool]) -> Callable[[str], bool]:
    """Widens `is_own` to the former paths of own files, and to the files that were deleted from beside them."""
    former: set[str] = set()
    for commit in reversed(commits):
        former.update(old for new, old in commit.moves.items() if new in former or is_own(new))
    last = {path: blob for commit in commits for path, blob in commit.blobs.items()}
    moved = {old for commit in commits for old in commit.moves.values()}
    folders = set(map(posixpath.dirname, former))
    former.update(p for p, blob in last.items() if blob is None and p not in moved and posixpath.dirname(p) in folders)
    return lambda path: path in former or is_own(path)
