"""Runs jobs in child processes.

These are plain subprocesses, not `multiprocessing`: that needs either fork, or a caller whose main module is safe to
import again, and a library can count on neither.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from apigold.base.errors import ApigoldError
from apigold.files.tree import uses_sha256

Result = TypeVar("Result")


def run_in_workers(
    job: Callable[..., Result], calls: Iterable[tuple[Any, ...]], count: int, scratch: str
) -> Iterator[Result]:
    """Run the job once for each call in `count` workers, and yield the results in order.

    Later calls are prepared while earlier ones run. The workers keep their temporary files in `scratch`.
    """
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()

    def call(arguments: tuple[Any, ...]) -> Result:
        worker = idle.get()
        try:
            return worker.call(job, arguments)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(count) as threads, ExitStack() as running:
        for _ in range(count):
            idle.put(worker := _Worker(scratch))
            running.callback(worker.close)
        running.callback(threads.shutdown, wait=False, cancel_futures=True)
        yield from threads.map(call, calls)


class _Worker:
    def __init__(self, scratch: str) -> None:
        self._uses_sha256 = uses_sha256.get()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "apigold.compiler.jobs"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "TMPDIR": scratch},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # A process group lets `close` end the worker's protoc too.
        )

    def call(self, job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((job, arguments, self._uses_sha256), self._process.stdin)
            self._process.stdin.flush()
            answer: Result = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._log.seek(0)
            last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ApigoldError(f"the compiler's process ended with {self._process.wait()}: {last_line}") from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with suppress(OSError), self._log, self._process:
            if sys.platform == "win32":
                self._process.kill()
            elif self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)
