"""Finds the line and column of declarations in a .proto file, without the second compile that protoc would need."""

import bisect
from collections.abc import Collection
from itertools import accumulate

from apigold.base.full_names import scope_chain
from apigold.compiler.dumped import Position
from apigold.layout.scanning import declarations


def spans_in(source: bytes, wanted: Collection[str]) -> dict[str, Position]:
    """Return where the wanted declarations start. As in protoc, a tab advances to a multiple of 8 columns."""
    line_starts = [0, *accumulate([len(line) + 1 for line in source.split(b"\n")])]

    def place(offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(line_starts, offset)
        return line, len(source[line_starts[line - 1] : offset].expandtabs(8)) + 1

    declared = declarations(source, {scope for name in wanted for scope in scope_chain(name)[1:]})
    return {name: place(found.start) for name, found in declared if name in wanted}
