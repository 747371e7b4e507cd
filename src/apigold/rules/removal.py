"""What the rules for removals have in common."""

from apigold.base.breaks import JSON, SAFE, WIRE, Breaks
from apigold.base.text_tree import Node
from apigold.compare.change import Reservation
from apigold.compare.numbering import Numbering
from apigold.rules import advice
from apigold.schema.model import is_deprecated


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


def restoring(what: str, *declarations: Node) -> str:
    """Advice for something that cannot go without a break. `declarations` are its own, and any around it."""
    if any(map(is_deprecated, declarations)):
        return f"restore {what}, or accept the removal if its users have had time to move on"
    return f"restore {what} and mark it deprecated"


def deprecating_first(declared: str, numbering: Numbering, number: int, name: str) -> str:
    """Return the advice for a field or enum value that was removed and reserved while it was still in use."""
    return f"restore `{declared}` and mark it deprecated{advice.freeing(numbering, number, name)}"


def unless_deprecated(declared: Node) -> str:
    """Return words to end the advice to reserve, since that is not enough for a member that is still in use."""
    return "" if is_deprecated(declared) else " (at level source, deprecate it first)"
