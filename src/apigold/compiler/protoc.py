"""Runs the protoc that grpcio-tools bundles.

It runs in a child process, because it writes its errors to standard error and aborts on some input. The child is kept
for the next run, since starting one costs more than compiling a small file.
"""

import atexit
import marshal
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import grpc_tools
from google.protobuf import descriptor_pb2 as pb

from apigold.base.errors import ApigoldError

# protoc's process never frees its memory, so it is stopped after a run that wrote more descriptors than this.
KEPT_UP_TO_BYTES = 1 << 19


class Problem(NamedTuple):
    file: str
    line: int | None
    column: int | None
    text: str


class CompileError(Exception):
    """protoc refused the files. The exception's one argument is the list of `Problem`s."""


def run_protoc(roots: Sequence[str], names: Sequence[str], positions: bool) -> dict[str, pb.FileDescriptorProto]:
    """Return the descriptors of the named files and of all that they import."""
    with tempfile.TemporaryDirectory(prefix="apigold-") as scratch:
        # Pass relative paths, because protoc splits an import path at colons and the temporary folder may have one.
        nearby = {root: os.path.relpath(os.path.realpath(root), os.path.realpath(scratch)) for root in roots}
        folders = (next((root for root in roots if os.path.exists(os.path.join(root, n))), roots[0]) for n in names)
        # --retain_options skips protoc's slow removal of source-only options. option_text.py removes them instead.
        arguments = ["protoc", "-odescriptors", "--include_imports", "--retain_options"]
        if positions:
            arguments.append("--include_source_info")
        arguments += [f"--proto_path=={path}" for path in nearby.values()]
        arguments += [os.path.join(nearby[home], name) for home, name in zip(folders, names, strict=True)]
        code = _ask_server(scratch, arguments)
        if code == 0:
            if os.path.getsize(output := os.path.join(scratch, "descriptors")) > KEPT_UP_TO_BYTES:
                _stop_idle_servers()
            with open(output, "rb") as file:
                return {compiled.name: compiled for compiled in pb.FileDescriptorSet.FromString(file.read()).file}
        if not os.path.exists(log_path := os.path.join(scratch, "log")):
            raise ApigoldError(f"protoc does not start under {sys.executable}; reinstall grpcio-tools")
        with open(log_path, encoding="utf-8", errors="replace") as log:
            errors = log.read()
    if code is None:
        raise _crash(roots, names, positions, errors)
    raise CompileError(_problems(errors, list(nearby.values())))


def _crash(roots: Sequence[str], names: Sequence[str], positions: bool, log: str) -> CompileError:
    """Find the file that crashed protoc by compiling halves of the list, and return an error that names it."""
    if len(names) > 1:
        run_protoc(roots, names[: len(names) // 2], positions)
        run_protoc(roots, names[len(names) // 2 :], positions)
    last_line = re.search(r"(?m)^F\d{4} [^\]]*\] *(.*)", log)
    cause = "protoc crashed on this file, or on one that it imports" + (f": {last_line[1]}" if last_line else "")
    return CompileError([Problem(names[0], None, None, cause)])


_idle_servers: list[subprocess.Popen[bytes]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_servers.clear)


def _ask_server(folder: str, arguments: Sequence[str]) -> int | None:
    """Run protoc in the child process. Return its exit code, or None if the process died."""
    server = _idle_server() or _new_server()
    assert server.stdin and server.stdout
    code: int | None = None
    try:
        marshal.dump((folder, list(map(os.fsencode, arguments))), server.stdin)
        server.stdin.flush()
        code = marshal.load(server.stdout)
    except (EOFError, OSError):
        pass
    finally:
        if code is None:
            _stop(server)
        else:
            _idle_servers.append(server)
    return code


def _idle_server() -> subprocess.Popen[bytes] | None:
    with suppress(IndexError):  # The list is empty, or another thread has just taken the last server.
        while (server := _idle_servers.pop()).poll() is not None:
            _stop(server)
        return server
    return None


def _new_server() -> subprocess.Popen[bytes]:
    script = os.path.join(os.path.dirname(__file__), "protoc_server.py")
    command = [sys.executable, "-I", "-S", script, os.path.dirname(os.path.dirname(grpc_tools.__file__))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _stop(server: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), server:
        server.kill()


@atexit.register
def _stop_idle_servers() -> None:
    while server := _idle_server():
        _stop(server)


def _problems(log: str, roots: Sequence[str]) -> list[Problem]:
    """Parse protoc's error output, dropping warnings and turning paths back into import names."""
    for root in roots:
        log = log.replace(root + os.sep, "").replace(root.replace(os.sep, "/") + "/", "")
    problems = []
    for line in log.splitlines():
        found = re.fullmatch(r"(.+?)(?::(\d+):(\d+))?: (.*)", line)
        if found and not found[4].startswith("warning:") and not re.match(r"WARNING:|[IW]\d{4} ", line):
            line_number, column = (int(found[2]), int(found[3])) if found[2] else (None, None)
            problems.append(Problem(found[1], line_number, column, found[4]))
    return problems or [Problem("protoc", None, None, log.strip() or "failed without a word")]
