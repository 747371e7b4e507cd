"""The ledger's entries, and how ledgers are ordered, compared and merged."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from apigold.base.breaks import SAFE, Breaks
from apigold.base.full_names import renamed
from apigold.ledger.elements import FREE, RESERVED, Element, Holds, Number, OwnName, State


class Retired(NamedTuple):
    """A number that left the schema, with its last name and type. `type` is empty for an enum value."""

    number: int
    name: str
    type: str
    from_history: bool = False

    @property
    def fact(self) -> tuple[object, ...]:
        """What it says, whoever recorded it."""
        return self.number, self.name, self.type


class Step(NamedTuple):
    """An element of `owner` going from one state to another. A change is made of these."""

    owner: str
    element: Element
    before: State
    after: State


class RecordedStep(NamedTuple):
    """A step as the ledger keeps it.

    One with a `reason` was accepted. One without was no error at the time, and only links a chain of acceptances. It
    says what it `breaks`, since that may be an error under the settings of a later run. A `pending` one was
    accepted while other errors kept the goldens from being written.
    """

    element: Element
    before: State
    after: State
    rule: str
    reason: str
    breaks: Breaks = SAFE
    from_history: bool = False
    pending: bool = False

    @property
    def fact(self) -> tuple[object, ...]:
        return self.element, self.before, self.after


# In place of a rule, for a step that loosens a contract. No setting makes that an error.
LOOSENED = "loosened"

Entry = Retired | RecordedStep
Ledger = Mapping[str, tuple[Entry, ...]]  # By owner: a full name, or `file_owner` of an import name.
EMPTY: Ledger = {}
Retirement = tuple[str, Retired]  # With its owner.


def in_order(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Retirements by number, then steps by element. The entries of one number or element keep their order."""

    def place(entry: Entry) -> tuple[int, int, str]:
        if isinstance(entry, Retired):
            # What `history` found is older than what any update recorded.
            return 0, entry.number, "earlier" if entry.from_history else "later"
        if isinstance(entry.element, Number):
            return 1, entry.element.value, ""
        return 2, 0, str(entry.element)

    return tuple(sorted(entries, key=place))


def added_since(base: Iterable[Entry], entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """The entries that the base lacks. One that is there twice, and once in the base, was added once."""
    unmatched, added = Counter(base), []
    for entry in entries:
        if unmatched[entry]:
            unmatched[entry] -= 1
        else:
            added.append(entry)
    return tuple(added)


def added_in(ledger: Ledger, base: Ledger) -> dict[str, tuple[Entry, ...]]:
    return {owner: added for owner, entries in ledger.items() if (added := added_since(base.get(owner, ()), entries))}


def union(*lists: Iterable[Entry]) -> tuple[Entry, ...]:
    entries: tuple[Entry, ...] = ()
    for other in map(tuple, lists):
        if added_since(other, entries):
            entries += added_since(entries, other)
        else:  # This list has all the entries so far, and so knows their order best.
            entries = other
    return in_order(entries)


def merge(*ledgers: Ledger) -> dict[str, tuple[Entry, ...]]:
    owners = sorted({owner for ledger in ledgers for owner, entries in ledger.items() if entries})
    return {owner: union(*(ledger[owner] for ledger in ledgers if owner in ledger)) for owner in owners}


def following_renames(ledger: Ledger, renames: Mapping[str, str]) -> Ledger:
    """A renamed type takes its past along. The old name keeps it too, in case it is ever written again."""
    copies = {}
    for owner, entries in ledger.items():
        if (new_name := renamed(owner, renames)) != owner:
            copies[new_name] = _lasting(entries)
    return merge(ledger, copies) if copies else ledger


def following_recorded_renames(ledger: Ledger, exists: Callable[[str], bool]) -> Ledger:
    """One branch may retire a number while another renames its type. Once they are merged, the new name has it too."""
    renames = {}
    for step in (step for entries in ledger.values() for step in steps_in(entries)):
        if step.element == OwnName() and isinstance(step.before, Holds) and isinstance(step.after, Holds):
            renames[step.before.text] = step.after.text
    copies: list[Ledger] = []
    for owner, entries in ledger.items() if renames else ():
        names = [owner]
        while (
            (name := renamed(names[-1], renames)) not in names and len(names) <= len(renames) and not exists(names[-1])
        ):
            names.append(name)
        if len(names) > 1 and exists(names[-1]):
            copies.append({names[-1]: _lasting(entries)})
    return merge(ledger, *copies) if copies else ledger


def _lasting(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Those that hold under any name."""
    return tuple(entry for entry in entries if isinstance(entry, Retired) or entry.element != OwnName())


def without_pending(ledger: Ledger) -> Ledger:
    return {
        owner: tuple(e for e in entries if isinstance(e, Retired) or not e.pending) for owner, entries in ledger.items()
    }


def without_repeats(entries: Iterable[Entry]) -> list[Entry]:
    """Keeping both sides of a conflict repeats the lines that they share.

    A number that really took one step twice is told apart by having returned to that step's start. Other elements can
    return without a step, so theirs are all kept.
    """
    kept: list[Entry] = []
    seen: set[Entry] = set()
    states: dict[Element, State] = {}
    last_retirements: dict[int, Retired] = {}
    for entry in entries:
        if isinstance(entry, Retired):
            if last_retirements.get(entry.number) == entry:
                continue
            last_retirements[entry.number] = entry
        elif isinstance(entry.element, Number):
            if (
                entry in seen
                and isinstance(entry.after, Holds)
                and states[entry.element] not in (entry.before, FREE, RESERVED)
            ):
                continue
            states[entry.element] = entry.after
        seen.add(entry)
        kept.append(entry)
    return kept


def former_names(entries: Iterable[Entry]) -> Iterator[tuple[str, int]]:
    """The names that were retired or renamed, each with the number that it had."""
    for entry in entries:
        if isinstance(entry, Retired):
            yield entry.name, entry.number
        elif isinstance(entry.element, Number) and isinstance(entry.before, Holds) and isinstance(entry.after, Holds):
            yield from ((name, entry.element.value) for name in entry.before.names if name not in entry.after.names)


def steps_in(entries: Iterable[Entry]) -> list[RecordedStep]:
    return [entry for entry in entries if isinstance(entry, RecordedStep)]


def last_retired(entries: Iterable[Entry]) -> dict[int, Retired]:
    return {entry.number: entry for entry in in_order(entries) if isinstance(entry, Retired)}


def last_states(entries: Iterable[Entry]) -> dict[Element, State]:
    return {step.element: step.after for step in steps_in(entries)}
