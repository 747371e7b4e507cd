"""The results of a scan: which element of the schema damages a record, and in what way."""

import enum
from collections.abc import Sequence
from typing import NamedTuple


class Cause(enum.Enum):
    VALUE = enum.auto()  # A value that the record holds is refused, lost or read as another.
    COUNT = enum.auto()  # The record holds several values where there is now room for one.
    ONEOF = enum.auto()  # The record sets several fields that now exclude each other.
    ZERO = enum.auto()  # A zero that was never written is now read as a oneof with no member set.
    DEFAULT = enum.auto()
    REQUIRED = enum.auto()
    VALIDATION = enum.auto()
    TAKEN_NUMBER = enum.auto()  # The record holds an unknown number that a new field or enum value takes.
    LOST_TYPE = enum.auto()
    UNEXPLAINED = enum.auto()  # The new schema refuses the record, but accepts each of its fields alone.


class Element(NamedTuple):
    """Identifies a declaration by its symbol, and by its numbers in the message or enum `owner`."""

    symbol: str
    owner: str = ""
    numbers: tuple[int, ...] = ()


class Damage(NamedTuple):
    cause: Cause
    elements: tuple[Element, ...] = ()


class Hit(NamedTuple):
    """The positions of the records in a batch that share one damage. `value` is the damaged value of the first."""

    damage: Damage
    records: Sequence[int]
    value: object = None
