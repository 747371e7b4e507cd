"""Running the protoc that grpcio-tools bundles, inside this process."""

import os
import re
import tempfile
import threading
from collections.abc import Sequence
from typing import NamedTuple

from google.protobuf import descriptor_pb2 as pb

_stderr_in_use = threading.Lock()


class Problem(NamedTuple):
    file: str
    line: int | None
    column: int | None
    text: str


class CompileError(Exception):
    """Its one argument is the list of problems, by import name."""


def run_protoc(roots: Sequence[str], names: Sequence[str], positions: bool) -> dict[str, pb.FileDescriptorProto]:
    """The named files and all that they import."""
    from grpc_tools import _protoc_compiler

    paths = [next((p for root in roots if os.path.exists(p := os.path.join(root, name))), name) for name in names]
    with tempfile.TemporaryDirectory(prefix="apigold-") as scratch, tempfile.TemporaryFile() as log:
        output = os.path.join(scratch, "descriptors")
        # Stripping options is a slow pass in protoc, and the dump does it anyway for other sources.
        flags = ["--include_imports", "--retain_options", *(["--include_source_info"] if positions else [])]
        arguments = ["protoc", *(f"--proto_path=={root}" for root in roots), f"-o{output}", *flags, *paths]
        with _stderr_in_use:
            saved = os.dup(2)
            os.dup2(log.fileno(), 2)
            try:
                code = _protoc_compiler.run_main([os.fsencode(argument) for argument in arguments])
            finally:
                os.dup2(saved, 2)
                os.close(saved)
        if code:
            log.seek(0)
            raise CompileError(_problems(log.read().decode(errors="replace"), roots))
        with open(output, "rb") as file:
            return {compiled.name: compiled for compiled in pb.FileDescriptorSet.FromString(file.read()).file}


def _problems(log: str, roots: Sequence[str]) -> list[Problem]:
    for root in roots:
        log = log.replace(root + os.sep, "").replace(root.replace(os.sep, "/") + "/", "")
    problems = []
    for line in log.splitlines():
        found = re.fullmatch(r"(.+?)(?::(\d+):(\d+))?: (.*)", line)
        if found and not found[4].startswith("warning:") and not re.match(r"WARNING:|[IW]\d{4} ", line):
            line_number, column = (int(found[2]), int(found[3])) if found[2] else (None, None)
            problems.append(Problem(found[1], line_number, column, found[4]))
    return problems or [Problem("protoc", None, None, log.strip() or "failed without a word")]
