"""Which old message or enum is which new one: by what was accepted, by who uses it, and by its shape."""

import posixpath
from collections import ChainMap, Counter, deque
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import partial

from apigold.base.full_names import in_renamed_scope, parent_of, renamed, simple_name
from apigold.compare.renames import unique_pairs
from apigold.compare.uses import Uses
from apigold.ledger.elements import GONE
from apigold.schema.model import Enum, Message, Type


def type_renames(
    gone: Collection[Type], fresh: Collection[Type], uses: Uses, known: Mapping[str, str], accepted: Mapping[str, str]
) -> dict[str, str]:
    """`known` are the renames that came with a package's. Outer types are matched first."""
    matching = _Matching(sorted(gone, key=lambda declared: declared.full_name.count(".")), fresh, uses, known)
    matching.by_acceptance(accepted)
    # Someone accepted these as removed, and the ledger's steps must keep fitting the findings.
    matching.by_use(excluded={name for name, end in accepted.items() if end == str(GONE)})
    matching.by_shape()
    return matching.renames()


class _Matching:
    def __init__(self, gone: list[Type], fresh: Collection[Type], uses: Uses, known: Mapping[str, str]) -> None:
        self._gone = {declared.full_name: declared for declared in gone}
        self._fresh = {declared.full_name: declared for declared in fresh}
        self._uses, self._found = uses, dict[str, str]()
        self._so_far = ChainMap(self._found, dict(known))
        self._taken: set[str] = set()
        self._excluded: Collection[str] = ()

    def renames(self) -> dict[str, str]:
        """A nested type that was matched before its parent has only gone along with it."""
        return {was: now for was, now in self._found.items() if in_renamed_scope(was, self._so_far) != now}

    def by_acceptance(self, accepted: Mapping[str, str]) -> None:
        for name, declared in self._gone.items() if accepted else ():
            end = accepted.get(name) or accepted.get(in_renamed_scope(name, self._so_far), "")
            successor = self._fresh.get(end) or self._fresh.get(in_renamed_scope(end, self._so_far))
            if successor and type(successor) is type(declared) and successor.full_name != renamed(name, self._so_far):
                self._match(name, successor.full_name)

    def by_use(self, excluded: Collection[str]) -> None:
        self._excluded = excluded
        self._follow_users(self._gone)

    def by_shape(self) -> None:
        """Types that keep their members, and either their scope or their simple name."""
        guesses: list[str] = []
        for depth in sorted({name.count(".") for name in self._gone}):
            for clue in ("scope", "package", "file"):
                olds = [t for name, t in self._gone.items() if name.count(".") == depth and self._is_open(name)]
                news = [declared for name, declared in self._fresh.items() if name not in self._taken]
                keys = partial(_likeness, clue, self._so_far), partial(_likeness, clue, {})
                for was, now in unique_pairs(olds, news, *keys):
                    if clue == "scope" or _members(was):
                        self._match(was.full_name, now.full_name)
                        if clue != "package":  # One name and one shape in one package are proof enough.
                            guesses.append(was.full_name)
        self._drop_twins(guesses)
        self._follow_users(self._gone)

    def _follow_users(self, names: Iterable[str]) -> None:
        """A renamed type is a user too, so each match can lead to more."""
        pending = deque(names)
        queued = set(pending)
        while pending:
            queued.remove(name := pending.popleft())
            if name in self._excluded or not self._is_open(name) or not (successor := self._where_users_went(name)):
                continue
            for matched in self._match(name, successor):
                for use in self._uses.made_by(matched):
                    if use.type in self._gone and use.type not in queued:
                        queued.add(use.type)
                        pending.append(use.type)

    def _where_users_went(self, name: str) -> str | None:
        """The new type that most of its remaining users have, if that is much like it."""
        old = self._gone[name]
        votes = Counter(filter(None, (self._uses.successor(use, self._so_far) for use in self._uses.users_of(name))))
        for successor, count in votes.most_common(1):
            new = self._fresh.get(successor)
            if new and successor not in self._taken and 2 * count > votes.total() and _is_much_alike(old, new):
                return successor
        return None

    def _drop_twins(self, guesses: list[str]) -> None:
        """A type that had users, none of which has followed it, only looks like the new one."""
        pending, standing = deque(guesses), set(guesses)
        queued = set(guesses)
        while pending:
            queued.remove(name := pending.popleft())
            uses = self._uses.users_of(name)
            if uses and all(self._uses.successor(use, self._so_far) != self._found[name] for use in uses):
                standing.remove(name)
                inside = self._with_nested(name)
                self._taken -= {renamed(inner, self._so_far) for inner in inside}
                del self._found[name]
                used = {use.type for inner in inside for use in self._uses.made_by(inner)}
                doubted = sorted(other for other in used if other in standing and other not in queued)
                pending += doubted
                queued.update(doubted)

    def _match(self, name: str, successor: str) -> list[str]:
        """Returns the old names of the types that this renames."""
        self._found[name] = successor
        inside = self._with_nested(name)
        self._taken.update(renamed(inner, self._so_far) for inner in inside)
        return inside

    def _with_nested(self, name: str) -> list[str]:
        declared = self._gone.get(name)
        nested = declared.nested if isinstance(declared, Message) else ()
        return [name, *(inner for outer in nested for inner in self._with_nested(outer))]

    def _is_open(self, name: str) -> bool:
        """A golden with no file may be named after an alias, and is better reported with that hint."""
        return bool(self._gone[name].file.name) and renamed(name, self._so_far) not in self._fresh


def _is_much_alike(old: Type, new: Type) -> bool:
    """Whether at least half of the old type's members are still there."""
    if isinstance(old, Message) and isinstance(new, Message):
        names = {field.name for field in new.fields}
        return 2 * sum(field.name in names for field in old.fields) >= len(old.fields)
    if isinstance(old, Enum) and isinstance(new, Enum):
        # Values are prefixed with their enum's name, and so are often renamed with it.
        endings = {(value.number, value.name.rpartition("_")[2]) for value in new.values}
        kept = (v.name in new.by_name or (v.number, v.name.rpartition("_")[2]) in endings for v in old.values)
        return 2 * sum(kept) >= len(old.values)
    return False


def _likeness(clue: str, renames: Mapping[str, str], declared: Type) -> Hashable:
    """A name and members alone are too little: unrelated packages have their `ListSessionsResponse`."""
    if clue == "scope":
        return parent_of(renamed(declared.full_name, renames)), _members(declared)
    home = declared.file.package if clue == "package" else posixpath.basename(declared.file.name)
    return home, simple_name(declared.full_name), _members(declared)


def _members(declared: Type) -> frozenset[tuple[object, ...]]:
    if isinstance(declared, Enum):
        return frozenset((value.name, value.number) for value in declared.values)
    return frozenset((field.name, field.number, field.kind, field.repeated) for field in declared.fields)
