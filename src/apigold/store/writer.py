"""Writing goldens so that a kill, a full disk or a second update loses nothing.

New files are first written aside, in the goldens folder. Only then is the list of moves put there, in one rename, and
carried out. An update that finds such a list finishes it; one that finds files but no list throws them away.
"""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.files.tree import digest_of, is_plain_relative, shown
from apigold.store import names
from apigold.store.lock import exclusively

_PLAN = "plan"


@contextlib.contextmanager
def sole_writer(folder: str) -> Iterator[None]:
    """Waits for any other update of the folder, and finishes one that was cut short."""
    with contextlib.ExitStack() as held:
        with _writing(folder):
            held.enter_context(exclusively(folder))
            _finish_interrupted(folder)
        yield


def write(folder: str, contents: Mapping[str, bytes | None]) -> None:
    """None removes a file. The ledger goes first, and is synced: the rest can be made again from the schema."""
    if not contents:
        return
    for path in contents:
        names.check_name(path)
    stage, is_new = os.path.join(folder, names.STAGE), not os.path.isdir(folder)
    plan = []
    with _writing(folder):
        try:
            os.makedirs(stage, exist_ok=True)
            for index, path in enumerate(sorted(contents, key=lambda path: not path.startswith(names.LEDGER))):
                if (data := contents[path]) is not None:
                    _put(f"{stage}/{index}", data, sync=path.startswith(names.LEDGER))
                plan.append((path, None if is_new else _digest_at(f"{folder}/{path}"), data and digest_of(data)))
            _put(f"{stage}/{_PLAN}.new", json.dumps(plan).encode(), sync=False)
            os.replace(f"{stage}/{_PLAN}.new", f"{stage}/{_PLAN}")
        except BaseException:
            shutil.rmtree(stage, ignore_errors=True)
            raise
        _carry_out(folder, [(index, path, bool(new)) for index, (path, _, new) in enumerate(plan)])


@contextlib.contextmanager
def _writing(folder: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = shown(error.filename2 or folder)
        raise ApigoldError(f"{place}: cannot write: {error.strerror}. Nothing is lost; run the update again") from error


def _put(path: str, data: bytes, sync: bool) -> None:
    with open(path, "wb") as file:
        file.write(data)
        if sync:
            file.flush()
            os.fsync(file.fileno())


def _digest_at(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return digest_of(file.read(limits.TEXT_FILE_BYTES))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _carry_out(folder: str, moves: list[tuple[int, str, bool]]) -> None:
    stage, made = os.path.join(folder, names.STAGE), {""}
    # Where file names ignore case, a golden that goes may have the name of one that comes.
    for index, path, keeps in sorted(moves, key=lambda move: (not move[1].startswith(names.LEDGER), move[2])):
        parent = path.rpartition("/")[0]
        if keeps:
            if parent not in made:
                os.makedirs(f"{folder}/{parent}", exist_ok=True)
                made.add(parent)
            os.replace(f"{stage}/{index}", f"{folder}/{path}")
            if path.startswith(names.LEDGER):
                _sync_folder(f"{folder}/{parent}")
        else:
            with contextlib.suppress(FileNotFoundError):
                os.remove(f"{folder}/{path}")
    for _, path, keeps in moves:
        while not keeps and (path := path.rpartition("/")[0]) and _remove_if_empty(f"{folder}/{path}"):
            pass
    shutil.rmtree(stage)


def _remove_if_empty(folder: str) -> bool:
    with contextlib.suppress(OSError):
        os.rmdir(folder)
        return True
    return False


def _sync_folder(folder: str) -> None:
    with contextlib.suppress(OSError):  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _finish_interrupted(folder: str) -> None:
    stage = os.path.join(folder, names.STAGE)
    if os.path.islink(stage):
        os.remove(stage)
    elif os.path.isdir(stage):
        _carry_out(folder, _moves_left(folder, stage))


def _moves_left(folder: str, stage: str) -> list[tuple[int, str, bool]]:
    """None at all if the plan is damaged, or the goldens have since been changed, as by switching branches."""
    moves = []
    try:
        with open(f"{stage}/{_PLAN}", "rb") as file:
            plan = json.loads(file.read(limits.DESCRIPTOR_SET_BYTES))
        for index, (path, old, new) in enumerate(plan):
            is_ours = path.endswith((names.SUFFIX, names.PIN_SUFFIX)) or path == names.FORMAT_FILE
            if not is_plain_relative(path) or not is_ours:
                return []
            if (found := _digest_at(f"{folder}/{path}")) != new:
                if found != old or _digest_at(f"{stage}/{index}") != new:
                    return []
                moves.append((index, path, new is not None))
    except (FileNotFoundError, ValueError, TypeError, AttributeError, RecursionError):
        return []
    return moves
