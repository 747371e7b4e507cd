"""What the pairs of messages and of enums share."""

from collections.abc import Iterator

from apigold.base.text_tree import children, scalar
from apigold.compare.numbering import Members, Numbering, retired_field
from apigold.compare.pair import Pair, Schemas, options_pairs
from apigold.ledger.entries import Entry, Retired, Step
from apigold.schema.model import Enum, Field, Type


class TypePair(Pair):
    """A message or enum in both versions, or a type and the differently named one that replaced it."""

    old: Type
    new: Type

    def __init__(self, old: Members, new: Members, entries: tuple[Entry, ...], schemas: Schemas) -> None:
        self.old, self.new, self.schemas = old.owner, new.owner, schemas
        self.symbol = self.scope = new.owner.full_name
        self.file = new.owner.file.name
        self.numbering = Numbering(old, new, entries)

    @property
    def is_imported(self) -> bool:
        """An imported type is known by its shape alone: it has no options, and no generated code of this schema's."""
        return self.old.imported or self.new.imported

    def own_options(self) -> list[Pair]:
        return [] if self.is_imported else options_pairs(self, self.symbol, "", self.old.node, self.new.node)

    def options_of_members(self, key: str) -> Iterator[Pair]:
        """For the oneofs or enum values that keep their names."""
        before = {scalar(member, "name"): member for member in children(self.old.node, key)}
        for member in children(self.new.node, key):
            if (name := scalar(member, "name")) in before:
                yield from options_pairs(self, self.symbol, name, before[name], member, f"{self.symbol}.{name}")


class Claim(Pair):
    """A field or enum value of the new version, held against the ledger and the reservations.

    Old members are held too, because merging two branches can leave one on a number that the other branch retired.
    """

    def __init__(self, owner: TypePair, number: int, name: str, is_new: bool, field: Field | None = None) -> None:
        """`is_new` says that nothing had the number in the old version. An enum value has no `field`."""
        self.owner, self.number, self.field, self.scope = owner, number, field, owner.scope
        self.symbol = field.full_name if field else f"{owner.symbol}.{name}"
        self.file = field.file.name if field else owner.file
        self.name = None if field and field.is_extension else name  # An extension's name is not its extendee's.
        self.reuses: Retired | None = None
        self.takes_reserved_number = self.takes_reserved_name = False

        old, new = owner.numbering.old, owner.numbering.new
        contradicts_itself = new.reserves(number) or self.name in new.owner.reserved_names
        retired = owner.numbering.retired.get(number)
        if retired and not contradicts_itself:
            if self._is_rightful(retired, is_new):
                return
            if not owner.numbering.is_recorded(number, is_new):
                self.reuses = retired
                return
        self.takes_reserved_number = new.reserves(number) or (old.reserves(number) and number not in old.numbers)
        self.takes_reserved_name = self.name in new.owner.reserved_names or (
            self.name in old.owner.reserved_names and self.name not in old.names
        )

    @property
    def is_disputed(self) -> bool:
        return bool(self.reuses) or self.takes_reserved_number or self.takes_reserved_name

    def steps(self) -> tuple[Step, ...]:
        return self.owner.numbering.steps([self.number], [self.name] if self.name else [])

    def _is_rightful(self, retired: Retired, is_new: bool) -> bool:
        """Whether this is the very member that was retired, or only an alias of the one that has the number."""
        if self.field:
            today = retired_field(self.field)
            return retired.fact == today.fact or (retired.name == today.name and not is_new)
        assert isinstance(self.owner.new, Enum)
        names = self.owner.new.names_at[self.number]
        return retired.name in names or self.name != names[0]
