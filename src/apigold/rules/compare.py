"""Two versions of a schema in, every change out. This pairs things up, and hands each pair to its rules."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from apigold.full_names import lineage, parent_of
from apigold.ledger import Ledger, Retired, last_retired
from apigold.rules import declarations, files, java, matching, pairwise
from apigold.rules.change import Change
from apigold.rules.context import Context, carried, renamed
from apigold.rules.gathering import Gathered, gather
from apigold.rules.generated_code import Shift, generated_code_changes
from apigold.rules.numbering import Slots
from apigold.rules.options import Element, other_change
from apigold.rules.structure import judge_replacement
from apigold.schema.index import Schema, extensions_of, services_of
from apigold.schema.model import Field, File, Message, Type
from apigold.store.names import FILES
from apigold.store.snapshot import declared_in
from apigold.store.textproto import scalar


class Question(NamedTuple):
    """`paths` are the goldens that differ. `standing` are types to hold against the ledger even if they do not."""

    old: Schema
    new: Schema
    paths: Collection[str]
    ledger: Ledger
    standing: Collection[str]
    accepted_renames: Mapping[str, str]
    # Which of these full names and import names still exist, outside the guarded files.
    unguarded: Callable[[Collection[str]], set[str]]
    namesakes: Callable[[str], Iterable[str]]


class Comparison(NamedTuple):
    changes: tuple[Change, ...] = ()
    renames: Mapping[str, str] = {}
    moves: Mapping[str, str] = {}
    types: tuple[tuple[Type | None, Type | None], ...] = ()  # Those that something was said of.
    retires: tuple[tuple[str, Retired], ...] = ()  # Numbers that left with no finding of their own.


class _OfTypes(NamedTuple):
    changes: list[Change]
    said_of: list[tuple[Type | None, Type | None]]
    shifts: list[Shift]


def compare(question: Question) -> Comparison:
    comparer = _Comparer(question)
    removed, kept = comparer.removals(), comparer.types()
    found = [*removed.changes, *comparer.renamings(), *kept.changes, *comparer.services(), *comparer.files(kept.shifts)]
    # A nested message stands in its own golden and in its parent's.
    changes = {(change.rule.id, change.symbol, change.message): change for change in reversed(found)}
    groups = [declared for declared in comparer.gone.values() if _is_group(declared, question.old)]
    return Comparison(
        tuple(reversed(changes.values())),
        comparer.context.renames,
        comparer.moves,
        (*removed.said_of, *kept.said_of),
        tuple(retired for group in groups for retired in declarations.numbers_of(group, question.old)),
    )


class _Comparer:
    def __init__(self, question: Question) -> None:
        self.question, old, new = question, question.old, question.new
        self.old, self.new = gather(old, question.paths), gather(new, question.paths)
        self.moves = matching.pair_files(self.old.files, self.new.files, old, new)
        self.file_pairs = [(self.old.files[was], self.new.files[now]) for was, now in self.moves.items()]
        self.package_moves: dict[tuple[str, str], list[tuple[File, File]]] = {}
        renames: dict[str, str] = {}
        for was, now in self.file_pairs:
            if was.package != now.package:
                found = matching.package_renames(was, now, old, new)
                renames |= found
                if found or not declared_in(was.node):
                    self.package_moves.setdefault((was.package, now.package), []).append((was, now))
        gone = self._unmatched(self.old, new, renames)
        self.unguarded = self._still_existing(gone, renames)
        gone = [declared for declared in gone if not self._is_unguarded(declared.full_name)]
        fresh = self._unmatched(self.new, old, {now: was for was, now in renames.items()})
        self.came_or_went = gone + fresh
        self.type_renames = matching.type_renames(gone, fresh, renames, question.accepted_renames)
        self.package_renames, renames = renames, renames | self.type_renames
        self.context = Context(old, new, renames, carried(question.ledger, renames), judge_replacement)
        self.gone = {declared.full_name: declared for declared in self._unmatched(self.old, new, renames)}
        # A scope that only one side gathered still has its extensions on the other.
        self.new.add(
            [new.type(name) for name in map(self.context.new_name, self.old.types) if name not in self.new.types]
        )
        self.old.add(
            [old.type(name) for name in map(self.context.old_name, self.new.types) if name not in self.old.types]
        )

    def removals(self) -> _OfTypes:
        old, found = self.question.old, _OfTypes([], [], [])
        for name, declared in self.gone.items():
            if parent_of(name) in self.gone or _is_group(declared, old):
                continue
            if self._is_unguarded(name):
                found.changes.append(declarations.unguarded(name, declared.file.name))
            else:
                namesakes = () if declared.file.name else self.question.namesakes(name)
                found.changes.append(declarations.type_removed(declared, old, namesakes))
                found.said_of.append((declared, None))
        return found

    def renamings(self) -> Iterator[Change]:
        for pairs in self.package_moves.values():
            moved = {was.name for was, _ in pairs}
            extends = any(extension.file.name in moved for extension in _extensions(self.old))
            yield files.package_renamed(pairs, self.package_renames, extends)
        for was, now in self.type_renames.items():
            old, new = self.old.types[was][0], self.new.types[now][0]
            if not _is_group(old, self.question.old):
                yield declarations.type_renamed(old, new, self.question.old)

    def types(self) -> _OfTypes:
        context, found = self.context, _OfTypes([], [], [])
        old_extensions, new_extensions = self._extensions_by_extendee()
        changed = {*map(context.new_name, self.old.types), *self.new.types}
        standing = {name for name in self.question.standing if self._holds_retired_number(name)}
        for name in sorted({*changed, *standing, *old_extensions, *new_extensions}):
            old_name = context.old_name(name)
            olds = self.old.types.get(old_name) or list(filter(None, [context.old.type(old_name)]))
            news = self.new.types.get(name) or list(filter(None, [context.new.type(name)]))
            were, are = old_extensions.get(name, []), new_extensions.get(name, [])
            if (were or are) and not any(not declared.imported for declared in olds + news):
                # An extendee in another schema has no golden, unless a field uses it.
                stand_in = olds or news or [Message(name, (were + are)[0].file, True, {}, {})]
                olds, news = olds or stand_in, news or stand_in
            for new in news:
                comparable = [old for old in olds if type(old) is type(new)]
                for old in comparable:
                    changes, shifts = pairwise.type_changes(Slots(old, were), Slots(new, are), self.moves, context)
                    found.changes.extend(changes)
                    found.shifts.extend(shifts)
                    found.said_of.extend([(old, new)] if changes else [])
                if not comparable and not new.imported:
                    claims = list(pairwise.claims_of_new_type(Slots(new, are), context))
                    found.changes.extend(claims)
                    found.said_of.extend([(None, new)] if claims else [])
                    if name in changed and self._is_outermost_addition(new):
                        found.changes.append(declarations.type_added(new))
        return found

    def services(self) -> Iterator[Change]:
        fresh = {service.full_name: service for file in self.new.files.values() for service in services_of(file)}
        for old in (service for file in self.old.files.values() for service in services_of(file)):
            if new := fresh.pop(self.context.new_name(old.full_name), None):
                yield from pairwise.kept_service_changes(old, new, self.context)
            elif self._is_unguarded(old.full_name):
                yield declarations.unguarded(old.full_name, old.file.name)
            else:
                yield declarations.service_removed(old)
        yield from map(declarations.type_added, fresh.values())

    def files(self, of_types: list[Shift]) -> Iterator[Change]:
        context = self.context
        shifts = of_types + [shift for pair in self.file_pairs for shift in files.outer_class_shifts(*pair, context)]
        yield from generated_code_changes(shifts)
        reshaped = {shift.file for shift in shifts}
        for old, new in self.file_pairs:
            if old.name != new.name:
                yield files.file_moved(old, new)
            yield from files.file_changes(old, new, self.moves, new.name in reshaped, context)
        # A nested type that comes or goes changes no file golden, but may take the name of the file's Java class.
        suspects = {declared.file.name for declared in self.came_or_went if java.is_named_like_its_file(declared)}
        for name in sorted(suspects - {*self.old.files, *self.new.files}):
            if file := context.new.file(name):
                yield from java.outer_class_clash(file, file, context.old, context.new)
        for name, old in self.old.files.items():
            symbols = declared_in(old.node)
            for symbol in symbols:
                home = context.new.file_declaring(symbol)
                if home and home.name != self.moves.get(name):
                    yield declarations.type_moved(symbol, name, home.name)
            if name not in self.moves and not symbols:
                yield declarations.unguarded(name, name) if name in self.unguarded else files.file_removed(old)
        for name in self.new.files.keys() - self.moves.values():
            if not declared_in(node := self.new.files[name].node):
                yield other_change(Element(name, name, FILES + name, "", {}, node), "was added")

    @staticmethod
    def _unmatched(side: Gathered, other: Schema, renames: Mapping[str, str]) -> list[Type]:
        """The guarded types that the other version does not guard."""
        unmatched = []
        for name, (declared, *_) in side.types.items():
            match = other.type(renamed(name, renames))
            if not declared.imported and (type(match) is not type(declared) or (match and match.imported)):
                unmatched.append(declared)
        return unmatched

    def _still_existing(self, gone: list[Type], renames: Mapping[str, str]) -> set[str]:
        new = self.question.new
        lost = {name for name in self.old.files if name not in self.moves}
        for file in self.old.files.values():
            lost.update(name for name in declared_in(file.node) if name not in renames and not new.file_declaring(name))
        for declared in gone:
            if not declared.file.name and not new.file_declaring(declared.full_name):
                lost.update(scope for scope in lineage(declared.full_name) if scope.rpartition(".")[2][:1].isupper())
        imported = {t.full_name for t in gone if (heir := new.type(t.full_name)) and heir.imported}
        return imported | (self.question.unguarded(lost) if lost else set())

    def _is_unguarded(self, name: str) -> bool:
        return not self.unguarded.isdisjoint(lineage(name))

    def _holds_retired_number(self, name: str) -> bool:
        declared = self.question.new.type(name)
        retired = last_retired(self.context.ledger.get(name, ()))
        return bool(declared and not declared.imported and not Slots(declared).numbers.isdisjoint(retired))

    def _is_outermost_addition(self, new: Type) -> bool:
        context, scope = self.context, parent_of(new.full_name)
        if context.new.message(scope):
            parent = context.old.message(context.old_name(scope))
            return bool(parent and not parent.imported) and not _is_group(new, context.new)
        return True

    def _extensions_by_extendee(self) -> tuple[dict[str, list[Field]], dict[str, list[Field]]]:
        context = self.context
        old: dict[str, list[Field]] = {}
        new: dict[str, list[Field]] = {}
        for extension in _extensions(self.old):
            if not self._is_unguarded(extension.full_name):
                old.setdefault(context.new_name(extension.owner), []).append(extension)
        for extension in _extensions(self.new):
            new.setdefault(extension.owner, []).append(extension)
        return old, new


def _extensions(side: Gathered) -> Iterator[Field]:
    for file in side.files.values():
        yield from extensions_of(file)
    for declared, *_ in side.types.values():
        yield from declared.extensions if isinstance(declared, Message) else ()


def _is_group(declared: Type, schema: Schema) -> bool:
    """A group's message comes and goes with its field."""
    parent = schema.message(parent_of(declared.full_name))
    fields = (*parent.fields, *parent.extensions) if parent else ()
    return any(f.type_name == declared.full_name and scalar(f.node, "type") == "TYPE_GROUP" for f in fields)
