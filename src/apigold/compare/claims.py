"""Whether a field or enum value has a number and a name that are its to have."""

from collections.abc import Iterator
from typing import NamedTuple

from apigold.compare.change import Change
from apigold.compare.numbering import Members, retired_field
from apigold.compare.pair import OtherBranch, Pair
from apigold.compare.ties import NO_TIES, Ties, number_of, taking
from apigold.compare.types import TypePair
from apigold.ledger.entries import Retired, Step
from apigold.schema.model import Enum, Field


class Rival(NamedTuple):
    """What another branch has on a number or a name. `holder` is None where that branch only reserves the number."""

    branch: str
    holder: Retired | None


class Claim(Pair):
    """A field or enum value of the new version, held against the ledger, the reservations and other branches.

    Old members are held too, because merging two branches can leave one on a number that the other branch retired. At
    most one dispute is set, the gravest.
    """

    reuses: Retired | None = None
    takes_reserved_number = takes_reserved_name = False
    rival_for_number: Rival | None = None
    rival_for_name: Rival | None = None
    former_number: int | None = None  # The number that its name once had.

    def __init__(self, owner: TypePair, number: int, name: str, is_new: bool, field: Field | None = None) -> None:
        """`is_new` says that nothing had the number in the old version. An enum value has no `field`."""
        self.owner, self.number, self.field, self.scope = owner, number, field, owner.scope
        self.symbol = field.full_name if field else f"{owner.symbol}.{name}"
        self.file = field.file.name if field else owner.file
        self.name = None if field and field.is_extension else name  # An extension's name is not its extendee's.
        self.is_disputed = self._find_dispute(is_new)

    def steps(self) -> tuple[Step, ...]:
        return self.owner.numbering.steps([self.number], [self.name] if self.name else [])

    def ties(self, change: Change) -> Ties:
        """A member that came by the number or the name through a move or a rename is settled by undoing that."""
        numbering = self.owner.numbering
        if self.name and numbering.moved_from(self.name) is not None:
            return NO_TIES.following(number_of(self.scope, self.number))
        ties = taking(self.scope, self.number)
        return ties._replace(causes=()) if self.number in numbering.old.numbers else ties

    def _find_dispute(self, is_new: bool) -> bool:
        numbering, number, name = self.owner.numbering, self.number, self.name
        old, new = numbering.old, numbering.new
        contradicts_itself = new.reserves(number) or name in new.owner.reserved_names
        retired = numbering.retired.get(number)
        if retired and not contradicts_itself:
            if self._is_rightful(retired, is_new):
                return False
            if not numbering.is_recorded(number, is_new):
                self.reuses = retired
                return True
        self.takes_reserved_number = new.reserves(number) or (old.reserves(number) and number not in old.numbers)
        self.takes_reserved_name = name in new.owner.reserved_names or (
            name in old.owner.reserved_names and name not in old.names
        )
        if self.takes_reserved_number or self.takes_reserved_name:
            return True
        if is_new and (rival := self._rival_for_number()):
            self.rival_for_number = rival
            return True
        if name is None or name in old.names:
            return False
        if (
            (numbers := numbering.former_numbers(name))
            and number not in numbers
            and not numbering.has_recorded(name, number)
        ):
            self.former_number = numbers[-1]
            return True
        self.rival_for_name = self._rival_for_name(name)
        return self.rival_for_name is not None

    def _is_rightful(self, holder: Retired, is_new: bool) -> bool:
        """Whether this is the very member that held the number, or only an alias of the one that has it now."""
        if self.field:
            today = retired_field(self.field)
            return holder.content == today.content or (holder.name == today.name and not is_new)
        assert isinstance(self.owner.new, Enum)
        names = self.owner.new.names_at[self.number]
        return holder.name in names or self.name != names[0]

    def _rival_for_number(self) -> Rival | None:
        for branch, members in self._on_other_branches():
            holder = members.holder_of(self.number)
            if holder is None and self.number not in self.owner.numbering.retired:
                holder = branch.retired(members.owner.full_name).get(self.number)
            if holder and not self._is_rightful(holder, is_new=True):
                return Rival(branch.name, holder)
            if holder is None and members.reserves(self.number):
                return Rival(branch.name, None)
        return None

    def _rival_for_name(self, name: str) -> Rival | None:
        for branch, members in self._on_other_branches():
            if (number := members.number_of(name)) not in (None, self.number):
                return Rival(branch.name, Retired(number or 0, name, ""))
        return None

    def _on_other_branches(self) -> Iterator[tuple[OtherBranch, Members]]:
        owner = self.owner
        for branch in owner.schemas.other_branches:
            for full_name in dict.fromkeys([owner.new.full_name, owner.old.full_name]):
                for members in branch.members(full_name, self.name is None):
                    if type(members.owner) is type(owner.new):
                        yield branch, members
