"""Which of a field's stored values its rules cannot tell apart, so that only one of each sort needs to be judged."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from apigold.contracts.validation.constraints import Length, Never, Within
from apigold.contracts.validation.reading import FieldRules


def sorts_of(values: Sequence[Any], rules: FieldRules) -> Sequence[Hashable]:
    """One for each value. Values of one sort get one verdict."""
    field = rules.field
    tests = [each.test for each in rules.constraints if each.test and not isinstance(each.test, Never)]
    lengths = [test for test in tests if isinstance(test, Length)]
    ranges = [test for test in tests if isinstance(test, Within)]
    if field.repeated:
        return list(map(len, values)) if len(lengths) == len(tests) else range(len(values))
    if field.kind == "message":
        return range(len(values)) if tests or rules.domain.kind != "message" else [0] * len(values)
    if field.kind in ("string", "bytes") and len(lengths) == len(tests):
        if field.kind == "bytes":
            return list(map(len, values))
        if bytes in set(map(type, values)):  # Those are strings that are not UTF-8.
            return values
        if any(test.in_utf8 for test in lengths):
            return list(zip(map(len, values), map(len, map(str.encode, values)), strict=True))
        return list(map(len, values))
    if field.kind.endswith(("32", "64")) and len(ranges) == len(tests):
        # Zero is a sort of its own, since a rule may ignore it.
        edges = {0, 1, *(edge for test in ranges for first, last in test.numbers for edge in (first, last + 1))}
        return list(map(partial(bisect_right, sorted(edges)), values))
    return values
