"""Finds the files on disk that a data glob matches.

The glob means what it does everywhere in apigold, but hidden files and folders match only where it spells out the dot.
"""

import errno
import os
import re
from collections.abc import Iterator, Sequence

from apigold.base.errors import ApigoldError
from apigold.files.tree import is_within, shown
from apigold.project import globs


def matching_files(folder: str, glob: str) -> Iterator[str]:
    """Yield the path of each file that the glob, which starts from the folder, matches.

    The name of a folder stands for every file below it. A folder that may hold a match must be readable.
    """
    glob = os.path.normpath(os.path.expanduser(glob))
    path = os.path.normpath(os.path.join(folder, glob))
    if os.path.isdir(path):
        yield from _matches_in(path, ["**"])
    elif os.path.exists(path):
        yield path
    else:
        start = os.path.dirname(re.split(r"[*?\[]", glob)[0])
        parts = glob.removeprefix(start).strip(os.sep).split(os.sep)
        yield from _matches_in(os.path.normpath(os.path.join(folder, start)), parts)


def _matches_in(folder: str, parts: Sequence[str]) -> Iterator[str]:
    """Match one part of the glob in each folder, so that no folder is listed that cannot hold a match."""
    if "**" in parts[0]:
        glob = "/".join(parts)
        yield from (path for path, name in _files_below(folder, parts) if globs.matches_whole(name, glob))
        return
    for entry in _entries(folder, parts[:1]):
        if globs.matches_whole(entry.name, parts[0]):
            if len(parts) == 1 and not _is_folder(entry):
                yield entry.path
            elif len(parts) > 1 and _is_folder(entry):
                yield from _matches_in(entry.path, parts[1:])


def _files_below(top: str, parts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each file's path, and its name relative to `top`. A link is followed once, and never to a folder above."""
    pending, followed = [(top, "")], set[tuple[str, str]]()
    while pending:
        folder, prefix = pending.pop()
        for entry in _entries(folder, parts):
            if not _is_folder(entry):
                yield entry.path, prefix + entry.name
                continue
            if entry.is_symlink():
                here, target = os.path.realpath(folder), os.path.realpath(entry.path)
                leads_up = is_within(here, target) or is_within(os.path.realpath(top), target)
                if leads_up or (here, entry.name) in followed:
                    continue
                followed.add((here, entry.name))
            pending.append((entry.path, f"{prefix}{entry.name}/"))


def _entries(folder: str, parts: Sequence[str]) -> list[os.DirEntry[str]]:
    """List a folder, without the hidden entries that none of these parts of the glob asks for."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise ApigoldError(f"{shown(folder)}: cannot list this data folder: {error.strerror}") from error
    hidden = [part for part in parts if part.startswith(".")]
    return [e for e in entries if e.name[0] != "." or any(globs.matches_whole(e.name, part) for part in hidden)]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError as error:
        if error.errno == errno.ELOOP:
            return False
        raise ApigoldError(f"{shown(entry.path)}: cannot read: {error.strerror}") from error
