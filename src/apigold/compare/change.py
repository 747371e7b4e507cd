"""What a check yields: a change, with all that the ledger, the witness search and `--fix` need to know of it."""

from typing import NamedTuple

from apigold.base.breaks import SAFE, Breaks
from apigold.base.intervals import Intervals
from apigold.base.results import Records, Witness
from apigold.compare.ties import NO_TIES, Link, Ties
from apigold.ledger.entries import Retirement, Step
from apigold.schema.model import Field, Message


class FieldVersions(NamedTuple):
    """A field in each version of its message. It is None in a version that lacks it."""

    old_owner: Message
    new_owner: Message
    old: Field | None
    new: Field | None


class Probe(NamedTuple):
    """Where to look for a witness: the fields to set together, and the path of message fields that leads to them."""

    leaves: tuple[FieldVersions, ...]
    path: tuple[FieldVersions, ...] = ()
    enum_numbers: tuple[int, ...] = ()
    # The two sides mean different things by this number, so even a value that arrives intact is misread.
    unrelated: bool = False


class Reservation(NamedTuple):
    """What `--fix` can add to a message or enum."""

    owner: str
    numbers: Intervals
    names: tuple[str, ...]


class Change(NamedTuple):
    symbol: str
    file: str  # An import name.
    message: str
    breaks: Breaks
    steps: tuple[Step, ...]  # What an acceptance records. Their spelling is stored, so it must never change.
    fix: str | None = None
    # For a swap of types, the steps between the two. All users of the type share one tuple: see `StepsOnce`.
    inner_steps: tuple[Step, ...] = ()
    probes: tuple[Probe, ...] = ()
    retires: tuple[Retirement, ...] = ()
    reservation: Reservation | None = None
    at: str | None = None  # What to point at, if not the symbol. Empty is the file's package statement.
    former: str | None = None  # For a rename, the old name: it is that name's users who break.
    scope: str = ""  # The message, enum or service in whose comparison it was found.
    topic: str | None = None  # What a harmless change is about, so that a graver one can explain it.
    baseline: str | None = None  # The ref that it is from, if that is not the one it was judged against.
    witness: Witness | None = None  # For a break that no round trip shows, such as a value that is no longer valid.
    languages: tuple[str, ...] = ()  # Those whose generated code breaks.
    is_source_watched: bool = True  # False if the project uses none of those languages.
    severity_if_unwatched: str = "info"  # For a break beyond the project's level or outside its direction.
    old_symbol: str = ""  # For a member that had another name, its old full name.
    kind: str | None = None  # `addition` or `deprecation`.
    is_loosening: bool = False  # If so it is no finding: its steps are only recorded, to link a chain of acceptances.
    ties: Ties = NO_TIES
    # `rules/grouping.py` sets these two: the key of its edit, and unless it is the cause, how it came to be in that.
    edit: str = ""
    joined_by: Link | None = None
    decided_by: str | None = None  # The setting that makes it a break; once it is ruled on, that gave its severity.
    records: Records | None = None  # Set once the stored data has been read.
    # A check may set these two. If it does not, they are its rule's.
    severity: str = ""
    explains: tuple[str, ...] | None = None
    rule: str = ""  # The id of the rule whose check yielded it.


class StepsOnce:
    """Gives all steps of each change, but inner steps only once: a large type may have been swapped in many fields."""

    def __init__(self) -> None:
        self._seen: dict[object, Change] = {}

    def of(self, change: Change, purpose: object = None) -> tuple[Step, ...]:
        """Inner steps are given again for another rule, other breaks, or another `purpose`."""
        key = (id(change.inner_steps), change.rule, change.breaks, purpose)
        if key in self._seen:
            return change.steps
        self._seen[key] = change  # It keeps the id taken.
        return change.steps + change.inner_steps


class TypeCompatibility(NamedTuple):
    """What replacing one type by another breaks, and the first reason why.

    `steps` are the breaking differences between the two, so that accepting the swap covers no later change to the new
    type. `retires` are the old type's lost numbers, which stored data may still hold.
    """

    breaks: Breaks = SAFE
    probes: tuple[Probe, ...] = ()
    reason: str = ""
    steps: tuple[Step, ...] = ()
    retires: tuple[Retirement, ...] = ()
    witness: Witness | None = None  # That of the reason, if it came with one.
