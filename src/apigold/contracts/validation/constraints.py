"""What a validation rule asks of a value, whichever library's words it is written in.

`holds` gives None where apigold cannot tell.
"""

import enum
import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from apigold.base import intervals
from apigold.base.intervals import Intervals
from apigold.contracts.patterns.automaton import automaton_of
from apigold.contracts.validation.domains import SECOND, Value

ALL_NUMBERS: Intervals = ((-(2**80), 2**80),)
# Rules read no clock. They assume only that it is between the years 2025 and 2125.
_EARLIEST_NOW, _LATEST_NOW = 1_735_689_600 * SECOND, 4_891_363_200 * SECOND


class Case(enum.Flag):
    """What a field can be. One without presence is `UNSET` when it is zero."""

    UNSET = enum.auto()
    ZERO = enum.auto()
    OTHER = enum.auto()
    SET = ZERO | OTHER
    ANY = UNSET | SET


class Test(Protocol):
    def holds(self, value: Value) -> bool | None: ...


class Constraint(NamedTuple):
    """`rule` is what to call it. It has no `test` if its meaning is not known.

    `alternatives` name conditions of which one must hold, so a constraint follows from any that has fewer of them.
    """

    rule: str
    test: Test | None
    cases: Case = Case.SET
    alternatives: frozenset[str] = frozenset()

    def holds(self, value: Value) -> bool | None:
        return self.test.holds(value) if self.test else None

    def follows_from(self, other: "Constraint") -> bool:
        """By their form alone, with no search for values."""
        if other.alternatives and other.alternatives <= self.alternatives:
            return True
        if isinstance(self.test, FromNow) and isinstance(other.test, FromNow):
            return self.test.earliest <= other.test.earliest and other.test.latest <= self.test.latest
        return self.test is not None and self.test == other.test


def unknown(rule: str) -> Constraint:
    """One that is known only by its text."""
    return Constraint(rule, None, alternatives=frozenset([rule]))


def in_case(case: Case, constraints: Iterable[Constraint]) -> list[Constraint]:
    return [constraint for constraint in constraints if case in constraint.cases]


def all_hold(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    if False in found:
        return False
    return None if None in found else True


def other_than(numbers: Intervals) -> Intervals:
    return intervals.minus(ALL_NUMBERS, numbers)


def common(first: Intervals, second: Intervals) -> Intervals:
    return intervals.minus(first, other_than(second))


@dataclass(frozen=True)
class Never:
    """What `required` asks of a field that is not set."""

    def holds(self, value: Value) -> bool:
        return False


@dataclass(frozen=True)
class Within:
    numbers: Intervals

    def holds(self, value: Value) -> bool:
        return intervals.contains(self.numbers, value)


@dataclass(frozen=True)
class FromNow:
    """A time between two offsets from the moment of validation."""

    earliest: int = ALL_NUMBERS[0][0]
    latest: int = ALL_NUMBERS[0][1]

    @property
    def surely(self) -> Intervals:
        return intervals.merged([(_LATEST_NOW + self.earliest, _EARLIEST_NOW + self.latest)])

    @property
    def possibly(self) -> Intervals:
        return intervals.merged([(_EARLIEST_NOW + self.earliest, _LATEST_NOW + self.latest)])

    def holds(self, value: Value) -> bool | None:
        if intervals.contains(self.surely, value):
            return True
        return None if intervals.contains(self.possibly, value) else False


@dataclass(frozen=True)
class Length:
    """Of text, a list or a map. `in_utf8` counts a string's bytes and not its characters."""

    numbers: Intervals
    in_utf8: bool = False

    def holds(self, value: Value) -> bool:
        return intervals.contains(self.numbers, len(value.encode("utf-8", "replace") if self.in_utf8 else value))


@dataclass(frozen=True)
class Matches:
    pattern: str
    must_match: bool = True

    def holds(self, value: Value) -> bool | None:
        automaton = automaton_of(self.pattern)
        return automaton.matches(value) == self.must_match if automaton else None


@dataclass(frozen=True)
class IsNetwork:
    """An address with a prefix length, and no bit set after the prefix."""

    def holds(self, value: Value) -> bool:
        try:
            ipaddress.ip_network(value)
        except ValueError:
            return False
        return True


@dataclass(frozen=True)
class Unique:
    def holds(self, value: Value) -> bool:
        return len(set(value)) == len(value)


@dataclass(frozen=True)
class Exactly:
    items: tuple[Value, ...]

    def holds(self, value: Value) -> bool:
        return bool(value == self.items)


@dataclass(frozen=True)
class Each:
    """Of a list's items; or, with a `part`, of a map's keys (0) or values (1)."""

    inner: Constraint
    zero: Value
    part: int | None = None

    def holds(self, value: Value) -> bool | None:
        items = value if self.part is None else (pair[self.part] for pair in value)
        return all_hold(self.inner.holds(item) for item in items if Case.ZERO in self.inner.cases or item != self.zero)
