"""What a scan says of a record: where in the schema it is hurt, and how."""

import enum
from collections.abc import Sequence
from typing import NamedTuple


class Cause(enum.Enum):
    VALUE = enum.auto()  # A value that the record holds is refused, lost or read as another.
    COUNT = enum.auto()  # It holds several values where there is now room for one.
    ONEOF = enum.auto()  # The record sets several fields that now exclude each other.
    ZERO = enum.auto()  # A zero that was never written is now read as a oneof with no member set.
    DEFAULT = enum.auto()
    REQUIRED = enum.auto()
    VALIDATION = enum.auto()
    TAKEN_NUMBER = enum.auto()  # It holds an unknown number, which a new field or enum value takes.
    LOST_TYPE = enum.auto()
    UNEXPLAINED = enum.auto()  # The new schema refuses it, but none of its fields alone.


class Element(NamedTuple):
    """A declaration, by its symbol, and by its numbers in the message or enum `owner`."""

    symbol: str
    owner: str = ""
    numbers: tuple[int, ...] = ()


class Damage(NamedTuple):
    cause: Cause
    elements: tuple[Element, ...] = ()


class Hit(NamedTuple):
    """The records of a batch that have one damage, by position. `value` is what the first of them holds there."""

    damage: Damage
    records: Sequence[int]
    value: object = None
