"""What a run has looked at, so that the next run can tell that nothing has changed without doing the work.

Whatever a passing check asks of the disk or of git goes through here, and a test holds it to that. This module is on
the path of the quickest runs, and so imports little.
"""

import os
import stat
import subprocess
import time
import zlib
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from apigold.files.git.process import start_git
from apigold.files.stamps import STAMP, has_settled, stamps_in


class Inputs:
    def __init__(self) -> None:
        self.kinds: dict[str, int] = {}  # The file type at each path; 0 where there is nothing.
        self.stamps: dict[str, int] = {}  # Of the files that were read, and the folders that were listed.
        self.listings: list[tuple[str, str, bytes]] = []  # A folder, the names of its files, and their stamps.
        self.answers: dict[tuple[str, ...], tuple[int, int]] = {}  # By top level and arguments: exit code and checksum.
        self.is_complete = True

    def are_unchanged(self) -> bool:
        try:
            if any(_kind(path) != kind for path, kind in self.kinds.items()):
                return False
            if any(hash(STAMP(os.stat(path))) != stamp for path, stamp in self.stamps.items()):
                return False
            # git works on the other core meanwhile.
            with ExitStack() as running:
                processes = [
                    running.enter_context(start_git(top, arguments, subprocess.DEVNULL))
                    for top, *arguments in self.answers
                ]
                # The short listings come first: they are the sources, which is where a change is likeliest.
                for folder, names, known in sorted(self.listings, key=lambda listing: len(listing[2])):
                    if names and stamps_in(folder, names.split("\0")).tobytes() != known:
                        return False
                outputs = [process.communicate()[0] for process in processes]
            answers = [(each.returncode, zlib.crc32(output)) for each, output in zip(processes, outputs, strict=True)]
            return answers == list(self.answers.values())
        except OSError:
            return False


_recording: ContextVar[Inputs | None] = ContextVar("inputs", default=None)


@contextmanager
def recorded() -> Iterator[Inputs]:
    token = _recording.set(inputs := Inputs())
    try:
        yield inputs
    finally:
        _recording.reset(token)


def is_file(path: str) -> bool:
    return _noted_kind(path) == stat.S_IFREG


def is_folder(path: str) -> bool:
    return _noted_kind(path) == stat.S_IFDIR


def exists(path: str) -> bool:
    return _noted_kind(path) != 0


def is_empty_folder(path: str) -> bool:
    if not is_folder(path):
        return False
    note_stat(path, os.stat(path))
    return not os.listdir(path)


def read(path: str) -> bytes | None:
    """For the small files of git and other tools. None if there is no such file."""
    if not is_file(path):
        return None
    with open(path, "rb") as file:
        note_stat(path, os.fstat(file.fileno()))
        return file.read()


def find_top_level(start: str) -> str | None:
    """Of the git repository around a path."""
    folder = start
    while not exists(os.path.join(folder, ".git")):
        folder, child = os.path.split(folder)
        if not child:
            return None
    return folder


def stamp_of(path: str) -> int | None:
    try:
        note_stat(path, found := os.stat(path))
    except OSError:
        return None
    return hash(STAMP(found))


def note_stat(path: str, found: os.stat_result) -> None:
    """To be called before the file is read or the folder listed."""
    if inputs := _recording.get():
        inputs.stamps.setdefault(path, hash(STAMP(found)))
        inputs.is_complete &= has_settled(found.st_ctime_ns, time.time_ns())


def note_listing(folder: str, names: Sequence[str], found: "array[int]") -> None:
    if inputs := _recording.get():
        inputs.listings.append((folder, "\0".join(names), found.tobytes()))


def note_answer(top: str, arguments: Sequence[str], code: int, output: bytes) -> None:
    if inputs := _recording.get():
        inputs.answers.setdefault((top, *arguments), (code, zlib.crc32(output)))


def note_unknown() -> None:
    """The run depends on something that cannot be looked at again."""
    if inputs := _recording.get():
        inputs.is_complete = False


def _noted_kind(path: str) -> int:
    kind = _kind(path)
    if inputs := _recording.get():
        inputs.kinds.setdefault(path, kind)
    return kind


def _kind(path: str) -> int:
    try:
        return stat.S_IFMT(os.stat(path).st_mode)
    except (OSError, ValueError):
        return 0
