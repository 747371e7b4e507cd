"""Groups a field's stored values that its validation rules cannot tell apart, so that one of each group is checked."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from apigold.contracts.validation.constraints import Length, Never, Within
from apigold.contracts.validation.reading import FieldRules


def equivalence_keys(values: Sequence[Any], rules: FieldRules) -> Sequence[Hashable]:
    """Return a key for each value. Values with equal keys all pass the rules, or all fail them."""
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
        if bytes in set(map(type, values)):  # The runtime returns a string that is not UTF-8 as bytes.
            return values
        if any(test.in_utf8 for test in lengths):
            return list(zip(map(len, values), map(len, map(str.encode, values)), strict=True))
        return list(map(len, values))
    if field.kind.endswith(("32", "64")) and len(ranges) == len(tests):
        # Zero gets a key of its own, since a rule may be set to ignore it.
        edges = {0, 1, *(edge for test in ranges for first, last in test.numbers for edge in (first, last + 1))}
        return list(map(partial(bisect_right, sorted(edges)), values))
    return values
