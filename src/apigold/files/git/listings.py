"""Parses git's lists of tracked files and of changed files."""

import os
import re
from bisect import bisect_left
from itertools import islice
from typing import IO, NamedTuple

_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_CHUNK_BYTES = 1 << 15  # This is half of what a pipe holds, so that git has room to write on while a chunk is parsed.


class Entries(NamedTuple):
    """Holds what git tracks at or below a path. Names are relative to that path, whose own name is the empty string."""

    files: dict[str, str]  # Maps each regular file to its blob id.
    links: dict[str, str]  # Maps each symbolic link to the id of the blob that holds its target.
    submodules: dict[str, str]  # Maps each submodule to its commit id.

    def below(self, path: str) -> "Entries":
        """Return the entries at or below a path, named relative to it."""
        length = len(path) + 1

        def chosen(ids: dict[str, str]) -> dict[str, str]:
            if path in ids:
                return {"": ids[path]}
            # git orders names by their bytes, so a folder's names are neighbours. "0" is the character after "/".
            names = list(ids)
            start, end = (bisect_left(names, os.fsencode(path + after), key=os.fsencode) for after in "/0")
            return {name[length:]: found for name, found in islice(ids.items(), start, end)}

        return Entries(*map(chosen, self))


class ChangedPath(NamedTuple):
    """Describes a path that differs between two versions. A blob id is empty on the side that lacks it."""

    path: str  # The absolute path on disk.
    old_id: str
    new_id: str
    is_link: bool  # Whether either side is a symbolic link.


def read_entries(output: IO[bytes], prefix: str) -> Entries:
    """Parse the output of `git ls-tree -z` as it arrives. On a large commit, that takes as long as git's own work."""
    entries, rest = Entries({}, {}, {}), b""
    while chunk := output.read(_CHUNK_BYTES):
        complete, _, rest = (rest + chunk).rpartition(b"\0")
        for so_far, more in zip(entries, entries_in(os.fsdecode(complete).split("\0"), prefix), strict=True):
            so_far.update(more)
    return entries


def entries_in(records: list[str], prefix: str) -> Entries:
    """Parse the records of `git ls-tree` or `git ls-files -s`, whose paths all start with `prefix`."""

    def with_mode(mode: str) -> dict[str, str]:
        chosen = [record for record in records if record.startswith(mode)]
        if not chosen or not (head := re.match(r"\d+ (?:[a-z]+ )?(\w+).*?\t", chosen[0])):
            return {}
        # Records of one mode have their columns at the same offsets, and slicing is much faster than splitting.
        (id_start, id_end), name_start = head.span(1), head.end() + len(prefix) + bool(prefix)
        return {record[name_start:]: record[id_start:id_end] for record in chosen}

    files = with_mode("100")
    if len(files) == len(records):
        return Entries(files, {}, {})
    return Entries(files, with_mode(_LINK_MODE), with_mode(_SUBMODULE_MODE))


def changed_paths_in(output: str, top: str) -> list[ChangedPath]:
    """Parse the output of `git diff-tree -z` or `git diff-index -z` in the repository at `top`."""
    listed, found = output.split("\0")[:-1], []
    for facts, name in zip(listed[::2], listed[1::2], strict=True):
        *modes, old_id, new_id, _ = facts.removeprefix(":").split(" ")
        old_id, new_id = (each if each.strip("0") else "" for each in (old_id, new_id))
        found.append(ChangedPath(os.path.normpath(os.path.join(top, name)), old_id, new_id, _LINK_MODE in modes))
    return found
