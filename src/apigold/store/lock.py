"""One update of a goldens folder at a time. A lock ends with its process, so a kill leaves none behind."""

import contextlib
import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator


@contextlib.contextmanager
def exclusively(folder: str) -> Iterator[None]:
    folder = os.path.realpath(folder)
    with contextlib.ExitStack() as held:
        if not _lock_parent(folder, held):
            import filelock

            key = hashlib.sha256(os.fsencode(os.path.normcase(folder))).hexdigest()[:24]
            held.enter_context(filelock.FileLock(os.path.join(tempfile.gettempdir(), f"apigold-{key}.lock")))
        yield


def _lock_parent(folder: str, held: contextlib.ExitStack) -> bool:
    """Locking a folder holds across users and containers, and leaves no file. Windows and NFS cannot do it."""
    if sys.platform == "win32":
        return False
    import fcntl

    parent = os.path.dirname(folder)
    while not os.path.isdir(parent):
        parent = os.path.dirname(parent)
    try:
        descriptor = os.open(parent, os.O_RDONLY)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:
        return False
    return True
