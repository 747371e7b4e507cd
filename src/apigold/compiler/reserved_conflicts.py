"""Compiling a file that uses what it reserves.

protoc refuses it and yields no descriptors, but this is a finding and not a mere compiler error. So a copy is compiled
with its `reserved` statements blanked, and they are then put back into the descriptors for the rules to see.
"""

import os
import re
import tempfile
from collections.abc import Sequence

from google.protobuf import descriptor_pb2 as pb

from apigold.compiler import positions
from apigold.compiler.protoc import CompileError, run_protoc
from apigold.layout.scanning import tokens

_CONFLICT = re.compile(r"uses reserved number|^(?:Field name|Enum value) .* is reserved")

_Statement = tuple[tuple[int, int], list[str]]  # Where it starts, and its words.


def compile_leniently(
    root: str, names: Sequence[str], with_positions: bool
) -> tuple[dict[str, pb.FileDescriptorProto], set[str]]:
    """The descriptors, and the names of the files that protoc refused."""
    blanked: dict[str, list[_Statement]] = {}
    with tempfile.TemporaryDirectory(prefix="apigold-") as copies:
        while True:
            try:
                files = run_protoc([copies, root], names, with_positions or bool(blanked))
                break
            except CompileError as error:
                refused = {problem.file for problem in error.args[0] if _CONFLICT.search(problem.text)}
                if not refused - blanked.keys():
                    raise
            for name in refused:
                blanked[name] = _copy_without_reservations(os.path.join(root, name), os.path.join(copies, name))
    for name, statements in blanked.items():
        _restore(files[name], statements)
    return files, set(blanked)


def _copy_without_reservations(original: str, copy: str) -> list[_Statement]:
    with open(original, "rb") as file:
        source = file.read()
    blank, statements = bytearray(source), []
    words: list[re.Match[bytes]] = []
    line, counted = 1, 0
    for token in tokens(source):
        if token[0] not in (b";", b"{", b"}"):
            words.append(token)
            continue
        spelled = [word[0].decode(errors="replace") for word in words]
        if token[0] == b";" and spelled[:1] == ["reserved"] and not {"=", ":"}.intersection(spelled):
            start = words[0].start()
            blank[start : token.end()] = re.sub(rb"[^\n\t]", b" ", source[start : token.end()])
            line, counted = line + source.count(b"\n", counted, start), start
            column = len(source[source.rfind(b"\n", 0, start) + 1 : start].expandtabs(8)) + 1
            statements.append(((line, column), spelled[1:]))
        words = []
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    with open(copy, "wb") as target:
        target.write(blank)
    return statements


def _restore(file: pb.FileDescriptorProto, statements: list[_Statement]) -> None:
    spans = positions.spans_of(file)
    owners = [(spans[name], node) for name, node in positions.types_in(file) if name in spans]
    for at, words in statements:
        _, owner = max((pair for pair in owners if pair[0][:2] <= at < pair[0][2:]), key=lambda pair: pair[0])
        is_message = isinstance(owner, pb.DescriptorProto)
        for item in " ".join(words).split(" , "):
            if numbers := re.fullmatch(r"(-?\d\w*)(?: to (-?\w+))?", item):
                top = 2**29 - 1 if is_message else 2**31 - 1
                last = top if numbers[2] == "max" else _integer(numbers[2] or numbers[1])
                owner.reserved_range.add(start=_integer(numbers[1]), end=last + 1 if is_message else last)
            else:
                owner.reserved_name.append(re.sub(r"""["' ]""", "", item))


def _integer(literal: str) -> int:
    return int(literal, 8) if re.fullmatch(r"-?0\d+", literal) else int(literal, 0)
