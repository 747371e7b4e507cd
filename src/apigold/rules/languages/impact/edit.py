"""One edit, as every language's generated code feels it."""

from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

from apigold.base.full_names import scope_chain
from apigold.compare.declarations import MovedDeclaration
from apigold.compare.enums import EnumPair
from apigold.compare.messages import MessagePair
from apigold.compare.whole import SchemaPair
from apigold.languages.models import MODELS
from apigold.languages.scope import Model, Scope
from apigold.languages.unit import Unit, oneofs_of
from apigold.languages.words import without_suffix
from apigold.rules.languages.impact.differences import Differences, Impact, Scopes, merged, own_scopes
from apigold.rules.languages.impact.imports import COMPILED, PUBLIC, imports_of, reaches
from apigold.rules.languages.impact.selection import Selection
from apigold.schema.index import Schema
from apigold.schema.model import File, Service, Type

_edits: WeakKeyDictionary[SchemaPair, "Edit"] = WeakKeyDictionary()


def edit_of(pair: SchemaPair) -> "Edit":
    """Several rules ask, and the work is done once."""
    if pair not in _edits:
        _edits[pair] = Edit(pair)
    return _edits[pair]


class Edit:
    """Unless it `is_complete`, a version has no file goldens, and only the members of types are modelled."""

    def __init__(self, pair: SchemaPair) -> None:
        self.schemas, self._moves = pair.schemas, pair.moves
        self.is_complete = pair.schemas.old.has_files and pair.schemas.new.has_files
        self._renames = dict(_renamed_members(pair))
        self.renamed_symbols = {*self._renames.values(), *pair.schemas.renames.values()}
        self.old_symbols: set[str] = set()  # Under their new names.
        self.new_symbols: set[str] = set()
        self.units: dict[str, Unit] = {}  # Of the new version.
        self._modelled: dict[tuple[Unit, str], list[Scope]] = {}
        selection = Selection(pair)
        self.shared: dict[str, tuple[Scopes, Scopes]] = {model.language: ({}, {}) for model in MODELS}
        if self.is_complete:
            self._model_top_levels(selection)
            changed, whole_files = self._changed_identifiers()
            if selection.widen(changed, whole_files):
                self._model_top_levels(selection)
        impacts = [impact for model in MODELS for impact in self._compare(model, selection)]
        self.impacts = self._after_moves(impacts, selection.moved)

    def successor(self, symbol: str) -> str:
        return self._renames.get(symbol) or self._moves.get(symbol) or self.schemas.new_name(symbol)

    def file_of(self, symbol: str) -> File | None:
        """In the new version, or else where it was."""
        new, old = self.schemas.new, self.schemas.old
        return new.file(symbol) or new.file_declaring(symbol) or old.file(symbol) or old.file_declaring(symbol)

    def harms(self, language: str, symbol: str) -> bool:
        """Whether callers miss an identifier of this element, or of one inside it."""
        return (language, symbol) in self._harmed

    @cached_property
    def _harmed(self) -> set[tuple[str, str]]:
        losses = (impact for impact in self.impacts if impact.kind != "clash")
        return {(impact.language, scope) for impact in losses for scope in scope_chain(impact.symbol)}

    def _model_top_levels(self, selection: Selection) -> None:
        old, new = selection.units()
        self.units = {unit.file.name: unit for unit in new}
        for model in MODELS:
            was = merged(self._top_levels(old, model), self.successor)
            self.shared[model.language] = was, merged(self._top_levels(new, model))

    def _top_levels(self, units: list[Unit], model: Model) -> Iterator[Scope]:
        """A wider selection has most of the same units, and those are not modelled again."""
        for unit in units:
            if (unit, model.language) not in self._modelled:
                self._modelled[unit, model.language] = list(model.top_level(unit))
            yield from self._modelled[unit, model.language]

    def _changed_identifiers(self) -> tuple[dict[str, set[str]], set[str]]:
        """Those that came or went at the top level, by file; and the files whose own identifiers did."""
        by_symbol: dict[str, set[str]] = {}
        for old, new in self.shared.values():
            for key in old.keys() | new.keys():
                was, now = (set(scopes[key].names) if key in scopes else set() for scopes in (old, new))
                for name in was ^ now:
                    by_symbol.setdefault(name.symbol, set()).add(name.text)
        by_file: dict[str, set[str]] = {}
        for symbol, texts in by_symbol.items():
            if file := self.file_of(symbol):
                by_file.setdefault(file.name, set()).update(texts)
        return by_file, by_file.keys() & by_symbol.keys()

    def _compare(self, model: Model, selection: Selection) -> Iterator[Impact]:
        was, now = self.shared[model.language]
        old = was | merged(_scopes_of(selection.old_members, model, self.schemas.old), self.successor)
        new = now | merged(_scopes_of(selection.new_members, model, self.schemas.new))
        if model.language == "java":  # It has an identifier for every kind of element.
            self.old_symbols = set(map(self.successor, {name.symbol for s in old.values() for name in s.names}))
            self.new_symbols = {name.symbol for scope in new.values() for name in scope.names}
        return Differences(model, old, new, self.successor).impacts()

    def _after_moves(self, impacts: list[Impact], moves: list[MovedDeclaration]) -> list[Impact]:
        """Callers reach a declaration through what was generated for its old file, which may still pass it on."""
        passed_on: set[tuple[str, str]] = set()
        added = []
        of_files: dict[str, list[Impact]] = {}
        for impact in impacts:
            of_files.setdefault(impact.former, []).append(impact)
        for move in moves:
            schema = self.schemas.new
            if (left := schema.file(self.successor(move.old_file))) is None:
                added += [impact._replace(symbol=move.symbol) for impact in of_files.get(move.old_file, ())]
                continue
            if move.file in imports_of(left, PUBLIC):
                passed_on.add(("go", move.symbol))
            is_service = not schema.type(move.symbol) and move.symbol in self._services
            if not is_service and reaches(left, move.file, PUBLIC, schema):
                passed_on.add(("python", move.symbol))
            if is_service or not reaches(left, move.file, COMPILED, schema):
                text = f"`{without_suffix(left)}.pb.h` no longer brings in {move.symbol}"
                added.append(Impact("cpp", "lost", move.symbol, text, former=move.symbol))

        def is_passed_on(impact: Impact) -> bool:
            return impact.kind == "lost" and any((impact.language, s) in passed_on for s in scope_chain(impact.symbol))

        return [impact for impact in impacts if not (passed_on and is_passed_on(impact))] + added

    @cached_property
    def _services(self) -> set[str]:
        return {service.full_name for unit in self.units.values() for service in unit.services}


def _scopes_of(members: list[Type | Service], model: Model, schema: Schema) -> Iterator[Scope]:
    for declared in members:
        yield from own_scopes(model, declared, Unit(declared.file, schema, [], ()))


def _renamed_members(pair: SchemaPair) -> Iterator[tuple[str, str]]:
    """Fields, oneofs and enum values that have another name."""
    for part in pair.types:
        if isinstance(part, MessagePair):
            old_oneofs, new_oneofs = oneofs_of(part.old), oneofs_of(part.new)
            for field in part.fields:
                old, new = field.old, field.new
                if old.full_name != new.full_name:
                    yield old.full_name, new.full_name
                if old.oneof and new.oneof and old.oneof not in new_oneofs and new.oneof not in old_oneofs:
                    yield f"{part.old.full_name}.{old.oneof}", f"{part.symbol}.{new.oneof}"
        elif isinstance(part, EnumPair):
            for value in part.old.values:
                fresh = [name for name in part.new.names_at.get(value.number, ()) if name not in part.old.by_name]
                if fresh and value.name not in part.new.by_name:
                    yield value.full_name, f"{part.symbol}.{fresh[0]}"
