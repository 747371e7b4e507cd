"""The results of a scan: which element of the schema damages a record, and in what way."""

from collections.abc import Sequence
from typing import NamedTuple

from apigold.rules.rule import DamageKind


class Element(NamedTuple):
    """Identifies a declaration by its symbol, and by its numbers in the message or enum `owner`."""

    symbol: str
    owner: str = ""
    numbers: tuple[int, ...] = ()


class Damage(NamedTuple):
    cause: DamageKind
    elements: tuple[Element, ...] = ()


class Hit(NamedTuple):
    """The positions of the records in a batch that share one damage. `value` is the damaged value of the first."""

    damage: Damage
    records: Sequence[int]
    value: object = None
