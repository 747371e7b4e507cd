"""What rules are made of, and what they yield."""

from typing import NamedTuple

from apigold.ledger import Retired
from apigold.schema.model import Field, Message

# Pairs of a level and a direction. With no direction, nothing fails yet, but a promise or generated code is broken.
Breaks = frozenset[tuple[str, str | None]]


def data_breaks(level: str, backward: bool, forward: bool) -> Breaks:
    return frozenset([(level, "backward")] * backward + [(level, "forward")] * forward)


SAFE: Breaks = frozenset()
WIRE: Breaks = frozenset([("wire", None)])
JSON: Breaks = frozenset([("json", None)])
SOURCE: Breaks = frozenset([("source", None)])
WIRE_BOTH, JSON_BOTH = data_breaks("wire", True, True), data_breaks("json", True, True)
BACKWARD = data_breaks("wire", True, False) | data_breaks("json", True, False)
FORWARD = data_breaks("wire", False, True) | data_breaks("json", False, True)


def spelled(breaks: Breaks) -> str:
    """As the ledger stores them: `json:forward source`."""
    return " ".join(sorted(f"{level}:{direction}" if direction else level for level, direction in breaks))


def breaks_from(spelling: str) -> Breaks:
    return frozenset((word.partition(":")[0], word.partition(":")[2] or None) for word in spelling.split())


class Rule(NamedTuple):
    """`before` and `after` are proto3 in package `shop` unless they say otherwise; `// file: NAME` starts a file."""

    id: str
    severity: str
    summary: str
    explanation: str
    remedy: str
    before: str
    after: str
    about_calls: bool = False  # Its breaks with no direction hit deployed callers, not the safety of numbers and names.


class Step(NamedTuple):
    """What an acceptance records: an element of `owner` going from one state to another."""

    owner: str
    element: str
    before: str
    after: str


class Hop(NamedTuple):
    """A field in each version of a message."""

    old_owner: Message
    new_owner: Message
    old: Field | None
    new: Field | None


class Probe(NamedTuple):
    """Where to look for a witness: the fields to set together, and the path of message fields that leads to them."""

    leaves: tuple[Hop, ...]
    path: tuple[Hop, ...] = ()
    enum_numbers: tuple[int, ...] = ()
    # The two sides mean different things by this number, so even a value that arrives intact is misread.
    unrelated: bool = False


class Reservation(NamedTuple):
    """What `--fix` can add to a message or enum."""

    owner: str
    numbers: tuple[tuple[int, int], ...]
    names: tuple[str, ...]


class Change(NamedTuple):
    """One edit. `file` is an import name; `at` and `severity` override the symbol's place and the rule's own."""

    rule: Rule
    symbol: str
    file: str
    message: str
    breaks: Breaks
    steps: tuple[Step, ...]
    fix: str | None = None
    probes: tuple[Probe, ...] = ()
    retires: tuple[tuple[str, Retired], ...] = ()
    reservation: Reservation | None = None
    at: str | None = None
    severity: str | None = None
    former: str | None = None  # For a rename, the old name: it is that name's users who break.

    def including(self, verdict: "Verdict") -> "Change":
        return self._replace(steps=self.steps + verdict.steps, probes=verdict.probes, retires=verdict.retires)


class Verdict(NamedTuple):
    """What replacing one type by another breaks, and the first reason why.

    `steps` are the breaking differences between the two, so that accepting the swap covers no later change to the new
    type. `retires` are the old type's lost numbers, which stored data may still hold.
    """

    breaks: Breaks = SAFE
    probes: tuple[Probe, ...] = ()
    reason: str = ""
    steps: tuple[Step, ...] = ()
    retires: tuple[tuple[str, Retired], ...] = ()
