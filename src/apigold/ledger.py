"""The ledger as data: numbers that left the schema, and breaks that were accepted."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

FREE, RESERVED, USED, GONE = "free", "reserved", "used", "gone"
# The element whose states are a symbol's or file's full names, so that one rename chains to the next.
NAME = "name"


class Retired(NamedTuple):
    """`type` is empty for an enum value."""

    number: int
    name: str
    type: str
    from_history: bool = False

    @property
    def fact(self) -> tuple[object, ...]:
        """What it says, whoever recorded it."""
        return self.number, self.name, self.type


class Passage(NamedTuple):
    """An element going from one state to another.

    With no reason it was no error at the time, and only links a chain. It then says what it `breaks`, since that may
    be an error under the settings of a later run.
    """

    element: str
    before: str
    after: str
    rule: str
    reason: str
    breaks: str = ""
    from_history: bool = False

    @property
    def fact(self) -> tuple[object, ...]:
        return self.element, self.before, self.after


Entry = Retired | Passage
Ledger = Mapping[str, tuple[Entry, ...]]  # By owner: a full name, or `files/` and an import name.


def is_number(element: str) -> bool:
    return element.isascii() and element.removeprefix("-").isdigit() and len(element) < 12


def in_order(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Sorted by number or element. The entries of each keep their order, but history's retirements are the oldest."""

    def place(entry: Entry) -> tuple[bool, int, str, bool]:
        if isinstance(entry, Retired):
            return False, entry.number, "", not entry.from_history
        return True, int(entry.element) if is_number(entry.element) else 1 << 40, entry.element, False

    return tuple(sorted(entries, key=place))


def added_since(base: Iterable[Entry], entries: Iterable[Entry]) -> tuple[Entry, ...]:
    left, added = Counter(base), []
    for entry in entries:
        left[entry] -= 1
        if left[entry] < 0:
            added.append(entry)
    return tuple(added)


def added_in(ledger: Ledger, base: Ledger) -> dict[str, tuple[Entry, ...]]:
    return {owner: added for owner, entries in ledger.items() if (added := added_since(base.get(owner, ()), entries))}


def union(first: Iterable[Entry], *others: Iterable[Entry]) -> tuple[Entry, ...]:
    entries = tuple(first)
    for other in map(tuple, others):
        # A list that has all the others knows their order best.
        entries = entries + added_since(entries, other) if added_since(other, entries) else other
    return in_order(entries)


def merge(*ledgers: Ledger) -> dict[str, tuple[Entry, ...]]:
    owners = sorted({owner for ledger in ledgers for owner, entries in ledger.items() if entries})
    return {owner: union(*(ledger[owner] for ledger in ledgers if owner in ledger)) for owner in owners}


def passages(entries: Iterable[Entry]) -> list[Passage]:
    return [entry for entry in entries if isinstance(entry, Passage)]


def last_retired(entries: Iterable[Entry]) -> dict[int, Retired]:
    return {entry.number: entry for entry in in_order(entries) if isinstance(entry, Retired)}


def last_states(entries: Iterable[Entry]) -> dict[str, str]:
    return {passage.element: passage.after for passage in passages(entries)}
