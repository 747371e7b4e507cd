"""What a change breaks: which levels, and for data in which directions."""

from apigold.base.results import DIRECTIONS, LEVELS

# Pairs of a level and a direction. With no direction, no data fails yet, but a promise or generated code is broken.
Breaks = frozenset[tuple[str, str | None]]


def data_breaks(level: str, backward: bool, forward: bool) -> Breaks:
    failing = {"backward": backward, "forward": forward}
    return frozenset((level, direction) for direction, fails in failing.items() if fails)


SAFE: Breaks = frozenset()
WIRE: Breaks = frozenset([("wire", None)])
JSON: Breaks = frozenset([("json", None)])
SOURCE: Breaks = frozenset([("source", None)])
WIRE_BOTH = data_breaks("wire", backward=True, forward=True)
JSON_BOTH = data_breaks("json", backward=True, forward=True)
BACKWARD: Breaks = frozenset([("wire", "backward"), ("json", "backward")])
FORWARD: Breaks = frozenset([("wire", "forward"), ("json", "forward")])


def has_level(breaks: Breaks, wanted: str) -> bool:
    return any(level == wanted for level, _ in breaks)


def without_level(breaks: Breaks, unwanted: str) -> Breaks:
    return frozenset((level, direction) for level, direction in breaks if level != unwanted)


def damages_data(breaks: Breaks) -> bool:
    return any(direction for _, direction in breaks)


def by_level(breaks: Breaks) -> dict[str, tuple[str, ...]]:
    """As a finding shows them: the lowest level first."""
    return {
        level: tuple(direction for direction in DIRECTIONS if (level, direction) in breaks)
        for level in LEVELS
        if has_level(breaks, level)
    }
