"""The .proto files of each first-parent commit, and which of them are the schema's, through every move."""

import posixpath
from collections.abc import Callable, Iterator
from typing import NamedTuple

from apigold.base.errors import ApigoldError
from apigold.files.git.repository import Repository
from apigold.files.tree import is_clutter


class Commit(NamedTuple):
    """`blobs` has None for a file that was deleted. `moves` maps a new path to its old one."""

    id: str
    blobs: dict[str, str | None]
    moves: dict[str, str]


def commits_touching_protos(repository: Repository, since: str | None = None) -> list[Commit]:
    """Oldest first. After the commit `since`, the first is the one they start from, with all its files."""
    # Plumbing, because `git log` follows the user's settings for merges, encodings and more.
    span = f"{since}..HEAD" if since else "HEAD"
    lines = repository.run("rev-list", "--first-parent", "--parents", "--reverse", span, "--").splitlines()
    # The oldest commit's first parent, which is not `since` itself if that lies on a side branch.
    start = lines[0].split()[1:2] if lines else [repository.run("rev-parse", "HEAD").strip()]
    if not start and repository.is_shallow():
        raise ApigoldError("this shallow clone lacks most of its history. Run: git fetch --unshallow")
    with_first_parents = "".join(" ".join(line.split()[:2]) + "\n" for line in lines)
    options = ("--stdin", "--root", "-r", "-z", "-M", "-l0", "--no-abbrev")
    log = repository.run("diff-tree", *options, "--", "*.proto", given=with_first_parents)
    commits = [_whole(commit, repository) for commit in start]
    cells: Iterator[str] = iter(log.split("\0"))
    for cell in map(str.strip, cells):
        if cell.startswith(":"):
            _, mode, _, blob, status = cell.split(" ")
            path = next(cells)
            if status.startswith("R"):
                commits[-1].blobs.setdefault(path, None)
                commits[-1].moves[(moved := next(cells))] = path
                path = moved
            if not _is_in_clutter(path):
                commits[-1].blobs[path] = blob if mode.startswith("100") else None
        elif cell:
            commits.append(Commit(cell, {}, {}))
    return commits


def _whole(commit: str, repository: Repository) -> Commit:
    files = (entry for entry in repository.entries(commit, "") if entry.mode.startswith("100"))
    return Commit(commit, {f.path: f.id for f in files if f.path.endswith(".proto") and not _is_in_clutter(f.path)}, {})


def _is_in_clutter(path: str) -> bool:
    return any(map(is_clutter, path.split("/")[:-1]))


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
