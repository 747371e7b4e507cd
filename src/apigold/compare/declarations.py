"""Pairs for whole files, packages and declarations that come, go, move or are renamed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from apigold.compare.claims import Claim
from apigold.compare.enums import EnumPair
from apigold.compare.messages import MessagePair
from apigold.compare.numbering import Members, retired_field, retired_values
from apigold.compare.pair import Pair, Schemas, options_pairs, trait_step
from apigold.ledger.elements import GONE, Holds, OwnName, file_owner
from apigold.ledger.entries import Retirement, Step
from apigold.schema.index import Schema, types_of
from apigold.schema.model import Enum, File, Service, Type


class FilePair(Pair):
    """A file in both versions, under one import name or two. `moves` has the new name of every old file."""

    def __init__(self, old: File, new: File, moves: Mapping[str, str], schemas: Schemas) -> None:
        self.old, self.new, self.moves, self.schemas = old, new, moves, schemas
        self.symbol = self.file = new.name
        self.owner = file_owner(new.name)

    def parts(self) -> list[Pair]:
        return options_pairs(self, self.owner, "", self.old.node, self.new.node)


class RemovedFile(Pair):
    """One that declared nothing. For any other, what it declared is paired instead."""

    def __init__(self, old: File) -> None:
        self.old, self.symbol, self.file = old, old.name, old.name

    def steps(self) -> tuple[Step, ...]:
        return (Step(file_owner(self.file), OwnName(), Holds(self.file), GONE),)


class AddedFile(Pair):
    """One that declares nothing."""

    def __init__(self, new: File) -> None:
        self.new, self.symbol, self.file = new, new.name, new.name


class RenamedPackage(Pair):
    """All the files that go from one package to one other."""

    def __init__(self, files: Sequence[tuple[File, File]], renames: Mapping[str, str], has_extensions: bool) -> None:
        old, new = files[0]
        self.files, self.old, self.new, self.has_extensions = files, old.package, new.package, has_extensions
        self.symbol, self.file, self._renames = new.package or old.package, new.name, renames

    def steps(self) -> tuple[Step, ...]:
        steps = [trait_step(file_owner(new.name), "package", old.package, new.package) for old, new in self.files]
        # Each type gets a step too, so that a later rename of it chains from the name that the base knows.
        for old, new in self.files:
            for name in filter(self._renames.__contains__, types_of(old)):
                steps.append(Step(file_owner(new.name), OwnName(), Holds(name), Holds(self._renames[name])))
        return tuple(steps)


class RemovedDeclaration(Pair):
    """A message, enum or service. `namesakes` are messages that the golden may describe under an alias."""

    def __init__(self, old: Type | Service, schemas: Schemas, namesakes: Iterable[str] = ()) -> None:
        self.old, self.schemas, self.namesakes = old, schemas, namesakes
        self.symbol, self.file = old.full_name, old.file.name

    def steps(self) -> tuple[Step, ...]:
        return (Step(self.symbol, OwnName(), Holds(self.symbol), GONE),)


class AddedDeclaration(Pair):
    """A message, enum or service that is not inside another new one."""

    def __init__(self, new: Type | Service, schemas: Schemas) -> None:
        self.new, self.symbol, self.file, self.schemas = new, new.full_name, new.file.name, schemas

    def steps(self) -> tuple[Step, ...]:
        return (Step(self.symbol, OwnName(), GONE, Holds(self.symbol)),)


class NewType(Pair):
    """Any message or enum that the old version lacks. It may have had a former life, or use what it reserves."""

    def __init__(self, members: Members, schemas: Schemas) -> None:
        self.new, self.schemas, self._members = members.owner, schemas, members
        self.symbol = self.scope = self.new.full_name
        self.file = self.new.file.name

    def parts(self) -> Iterator[Pair]:
        new, entries = self.new, self.schemas.ledger.get(self.symbol, ())
        if not (entries or new.reserved or new.reserved_names or self.schemas.other_branches):
            return
        from_nothing: Pair
        if isinstance(new, Enum):
            from_nothing = EnumPair(Members(replace(new, values=())), self._members, entries, self.schemas)
        else:
            from_nothing = MessagePair(Members(replace(new, fields=())), self._members, entries, self.schemas)
        yield from (part for part in from_nothing.parts() if isinstance(part, Claim))


class RenamedType(Pair):
    def __init__(self, old: Type, new: Type, schemas: Schemas) -> None:
        self.old, self.new, self.schemas = old, new, schemas
        self.symbol, self.file = new.full_name, new.file.name

    def steps(self) -> tuple[Step, ...]:
        return (Step(self.old.full_name, OwnName(), Holds(self.old.full_name), Holds(self.symbol)),)


class MovedDeclaration(Pair):
    """A top-level declaration that is in another file of its package."""

    def __init__(self, full_name: str, old_file: str, new_file: str) -> None:
        self.symbol, self.old_file, self.file = full_name, old_file, new_file

    def steps(self) -> tuple[Step, ...]:
        return (trait_step(self.symbol, "file", self.old_file, self.file),)


class Unguarded(Pair):
    """A declaration or file that still exists, but is now excluded or only imported."""

    def __init__(self, name: str, file: str) -> None:
        self.symbol, self.file = name, file

    def steps(self) -> tuple[Step, ...]:
        return (trait_step(self.symbol, "guard", "guarded", "unguarded"),)


def retirements_of(removed: Type, schema: Schema) -> tuple[Retirement, ...]:
    """Every number of a removed type, and of the types nested in it."""
    found: list[Retirement] = []
    for inner in schema.with_nested(removed):
        if isinstance(inner, Enum):
            found += retired_values(inner, inner.full_name, inner.names_at)
        else:
            found += [(inner.full_name, retired_field(field)) for field in inner.fields]
    return tuple(found)
