"""Sets of numbers, stored as sorted, disjoint intervals that include both ends.

A reserved range can hold half a billion numbers, so an interval is never expanded into its numbers.
"""

from bisect import bisect_right
from collections.abc import Iterable

Intervals = tuple[tuple[int, int], ...]


def merged(spans: Iterable[tuple[int, int]]) -> Intervals:
    """Sort the spans, join those that overlap or touch, and drop those that are empty."""
    result: list[tuple[int, int]] = []
    for first, last in sorted(span for span in spans if span[0] <= span[1]):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return tuple(result)


def of_numbers(numbers: Iterable[int]) -> Intervals:
    return merged((number, number) for number in numbers)


def minus(kept: Intervals, taken: Intervals) -> Intervals:
    """Return the numbers of `kept` that are not in `taken`."""
    result, index = [], 0
    for first, last in kept:
        while index < len(taken) and taken[index][0] <= last:
            if taken[index][0] > first:
                result.append((first, taken[index][0] - 1))
            first = max(first, taken[index][1] + 1)
            if first > last:
                break
            index += 1
        if first <= last:
            result.append((first, last))
    return tuple(result)


def contains(spans: Intervals, number: int) -> bool:
    index = bisect_right(spans, number, key=lambda span: span[0])
    return index > 0 and number <= spans[index - 1][1]


def as_text(spans: Intervals, highest: int | None = None) -> str:
    """Write the intervals as a `reserved` statement does, such as `2, 5 to 9`.

    A range up to `highest` ends in `max`.
    """
    items = []
    for first, last in spans:
        if first == last:
            items.append(str(first))
        else:
            items.append(f"{first} to {'max' if last == highest else last}")
    return ", ".join(items)
