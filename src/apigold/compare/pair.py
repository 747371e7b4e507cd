"""What all pairs have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar, cast

from apigold.base.breaks import SAFE, Breaks, damages_data
from apigold.base.full_names import renamed
from apigold.base.languages import Evidence
from apigold.base.text_tree import Node, child, scalar
from apigold.compare.change import Change, FieldVersions, Probe, TypeCompatibility
from apigold.compare.numbering import Members
from apigold.compare.ties import NO_TIES, Ties, handed_down, repackaged, respelled
from apigold.ledger.elements import Holds, Trait
from apigold.ledger.entries import Ledger, Retired, Step
from apigold.schema.index import Schema

# Compares an old type with the differently named one that took its place in a field or (None) in an RPC. The rules
# supply this, because they are what the two types are compared by.
ShapeComparer = Callable[["Schemas", str, str, FieldVersions | None], TypeCompatibility]


class Preferences(NamedTuple):
    """What the project has told the rules. `options` says, by an option's full name, how that may change.

    `uses` are all that `used-as` names. `declaring_use` gives the override that names one for an old type or field.
    """

    languages: tuple[str, ...] = ()
    options: Mapping[str, str] = {}
    uses: frozenset[str] = frozenset()
    declaring_use: Callable[[str, str], str | None] = lambda use, old_name: None
    evidence: Callable[[], Evidence] = Evidence  # Of the languages in use, for when none are named.
    # By message, the numbers that its stored records hold as unknown fields, each with a file that has it.
    stored_numbers: Mapping[str, Mapping[int, str]] = {}


class OtherBranch(NamedTuple):
    """A ref that has gone on without this branch.

    What it has cannot be removed, but its numbers and names are taken.
    """

    name: str
    members: Callable[[str, bool], list[Members]]  # A type's, in its goldens and sources; if true, with extensions.
    retired: Callable[[str], Mapping[int, Retired]]


class Schemas:
    """The two versions as a whole, for questions that go beyond one pair. `ledger` is keyed by the new names."""

    def __init__(
        self,
        old: Schema,
        new: Schema,
        renames: Mapping[str, str],
        ledger: Ledger,
        comparer: ShapeComparer,
        preferences: Preferences,
        other_branches: Sequence[OtherBranch] = (),
    ) -> None:
        self.other_branches = other_branches
        self.old, self.new, self.renames, self.ledger = old, new, renames, ledger
        self.preferences, self._comparer = preferences, comparer
        self.compared_shapes: dict[tuple[str, str], TypeCompatibility] = {}  # The comparer's memory.
        self.answers: dict[tuple[object, ...], object] = {}  # See `answered_once`.
        self._has_package: dict[str, bool] = {}

    def new_name(self, old_name: str) -> str:
        return renamed(old_name, self.renames)

    def old_name(self, new_name: str) -> str:
        return renamed(new_name, self._reversed_renames)

    def has_package(self, package: str) -> bool:
        """Whether the new version guards any file of it."""
        if package not in self._has_package:
            self._has_package[package] = bool(self.new.files_in(package))
        return self._has_package[package]

    def compare_shapes(self, old_type: str, new_type: str, field: FieldVersions | None) -> TypeCompatibility:
        return self._comparer(self, old_type, new_type, field)

    @cached_property
    def _reversed_renames(self) -> dict[str, str]:
        return {new: old for old, new in self.renames.items()}


_Question = TypeVar("_Question", bound=Callable[..., object])


def answered_once(question: _Question) -> _Question:
    """Remember answers that many changes ask for. The last argument is the `Schemas`, which keep them."""

    @wraps(question)
    def ask(*arguments: Any) -> object:
        answers, key = arguments[-1].answers, (question, *arguments[:-1])
        if key not in answers:
            answers[key] = question(*arguments)
        return answers[key]

    return cast(_Question, ask)


class Pair:
    """An element in both versions of the schema, or one that only one version has."""

    symbol: str
    file: str
    scope = old_symbol = ""
    kind: str | None = None  # That of its changes, for release notes.
    schemas: Schemas  # Set on every pair that has parts.

    def parts(self) -> Iterable["Pair"]:
        """The pairs inside this one."""
        return ()

    def steps(self) -> tuple[Step, ...]:
        """What an acceptance records, unless the check says otherwise."""
        return ()

    def probes(self) -> tuple[Probe, ...]:
        """Where a witness is looked for, unless the check says otherwise."""
        return ()

    def ties(self, change: Change) -> Ties:
        """How a change of this pair belongs with others, unless the check says otherwise."""
        return NO_TIES

    def change(self, said: str, breaks: Breaks = SAFE, fix: str | None = None, **members: Any) -> Change:
        """`said` follows the symbol in the message. `members` are any others of `Change`."""
        members.setdefault("symbol", self.symbol)
        members.setdefault("file", self.file)
        members.setdefault("message", members["symbol"] + (said if said.startswith(":") else f" {said}"))
        if "steps" not in members:
            members["steps"] = self.steps()
        if "probes" not in members and damages_data(breaks):
            members["probes"] = self.probes()
        members.setdefault("kind", self.kind)
        change = Change(breaks=breaks, fix=fix, scope=self.scope, old_symbol=self.old_symbol, **members)
        return change if "ties" in members else change._replace(ties=self.ties(change))


class OptionsPair(Pair):
    """The options of one element, where they differ. The ledger keeps its steps under `owner`, after `label`."""

    def __init__(self, of: Pair, owner: str, label: str, old: Node, new: Node, symbol: str | None = None) -> None:
        self.schemas = of.schemas
        self.of, self.symbol, self.file, self.scope = of, symbol or of.symbol, of.file, of.scope
        self.old, self.new = child(old, "options"), child(new, "options")
        self._owner, self._label = owner, label

    def step(self, what: str, before: Holds, after: Holds) -> Step:
        return Step(self._owner, Trait(f"{self._label} {what}".strip()), before, after)

    def change(self, said: str, breaks: Breaks = SAFE, fix: str | None = None, **members: Any) -> Change:
        if self.symbol == self.file:
            members.setdefault("at", "")
        if members.get("topic") == "deprecated" and scalar(self.new, "deprecated") == "true":
            members["kind"] = "deprecation"
        return super().change(said, breaks, fix, **members)

    def ties(self, change: Change) -> Ties:
        if self.symbol != self.file:
            return NO_TIES
        ties = file_option_ties(change)
        if change.topic == "features":
            return ties.causing([handed_down(self.file)])._replace(fix="restore the file's `features`")
        return ties


def file_option_ties(change: Change) -> Ties:
    """One option that is changed in the same way in many files is one edit, and goes with a new package name."""
    ties = NO_TIES.following(repackaged(change.file), "restore the options of {}", change.file)
    for _, option, before, after in change.steps[:1]:
        ties = ties.sharing(respelled(str(option), str(before), str(after)), "likewise in {}", change.file)
    return ties


def options_pairs(of: Pair, owner: str, label: str, old: Node, new: Node, symbol: str | None = None) -> list[Pair]:
    """One pair if the two declarations have different options, else none."""
    if old.get("options") == new.get("options"):
        return []
    return [OptionsPair(of, owner, label, old, new, symbol)]


def trait_step(owner: str, label: str, before: str, after: str) -> Step:
    return Step(owner, Trait(label), Holds(before), Holds(after))
