"""Detects edits without reading files. A file's stamp is a hash of its ctime, mtime, size and inode.

This module also runs as a script, so that a second process can stamp half of a large folder. The script takes the
folder as its argument, reads file names from stdin and writes their stamps to stdout.
"""

import os
import sys
from array import array
from functools import partial
from operator import attrgetter

STAMP = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")
# A second process shares the work from this many files on. With fewer, starting it costs more than it saves.
SHARED_FROM = 20_000
_SECOND = 10**9
TICK_NS = _SECOND // 10


def stamps_in(folder: str, names: list[str]) -> "array[int]":
    """Return the stamps of the named files of a folder, in order."""
    if len(names) < SHARED_FROM or (os.cpu_count() or 1) == 1:
        return _stamps(folder, names)
    import subprocess

    own, others = names[: len(names) // 2], names[len(names) // 2 :]
    command = [sys.executable, "-I", "-S", __file__, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as helper:
        assert helper.stdin and helper.stdout
        with helper.stdin:
            helper.stdin.write(os.fsencode("\0".join(others)))
        stamps = _stamps(folder, own)
        answer = helper.stdout.read()
    # If the second process failed, stamp its files here, which raises the error that it met.
    return stamps + (_stamps(folder, others) if helper.returncode else array("q", answer))


def stamp_of(path: str) -> int | None:
    try:
        return hash(STAMP(os.stat(path)))
    except OSError:
        return None


def has_settled(changed_ns: int, now_ns: int) -> bool:
    """Tell whether a file was changed long enough ago for its stamp to be trusted.

    A second write within the same tick of the file system's clock would leave the stamp as it is.
    """
    tick = 2 * _SECOND if changed_ns % _SECOND == 0 else TICK_NS
    return now_ns - changed_ns > tick


def _stamps(folder: str, names: list[str]) -> "array[int]":
    """Stamp files relative to the folder's descriptor, which saves resolving the whole path for each file."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return array("q", map(hash, map(STAMP, map(partial(os.stat, dir_fd=descriptor), names))))
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.path.join(folder, error.filename)) from error
    finally:
        os.close(descriptor)


if __name__ == "__main__":
    sys.stdout.buffer.write(_stamps(sys.argv[1], os.fsdecode(sys.stdin.buffer.read()).split("\0")))
