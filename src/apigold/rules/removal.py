"""What the rules for a removed field and for a removed enum value both say."""

from apigold.base.breaks import JSON, SAFE, WIRE, Breaks
from apigold.compare.change import Reservation


def left_free(missing: Reservation) -> tuple[str, Breaks]:
    """Words for what was not reserved, and the promises that this breaks."""
    words, breaks = [], SAFE
    if missing.numbers:
        words.append("number")
        breaks |= WIRE
    if missing.names:
        words.append("name")
        breaks |= JSON
    return f"without reserving its {' and '.join(words)}", breaks
