"""The base class of pairs, which hold the old and the new version of an element, and what every pair can consult."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, wraps
from typing import Any, NamedTuple, TypeVar, cast

from apigold.base.breaks import SAFE, Breaks, damages_data
from apigold.base.full_names import renamed
from apigold.base.results import Witness
from apigold.base.text_tree import Node, child
from apigold.compare.change import Change, FieldVersions, Probe, TypeCompatibility
from apigold.compare.edit_links import NO_LINKS, Links, defaults_changed, package_changed, words_replaced
from apigold.compare.free.numbers import Taken
from apigold.compare.numbering import Members
from apigold.compare.repairs import Repair
from apigold.languages import Evidence
from apigold.ledger.elements import Holds, Trait
from apigold.ledger.entries import Ledger, Retired, Retirement, Step
from apigold.schema.index import Schema

# A function that compares an old type with the differently named type that replaced it in a field, or in an RPC if the
# field is None. It runs the rules, which this layer cannot import, so it is passed in.
ShapeComparer = Callable[["Schemas", str, str, FieldVersions | None], TypeCompatibility]


class Preferences(NamedTuple):
    """The settings and the facts about the project that rules may consult.

    `options` is the `[options]` table, which says how each custom option may change. `uses` are the values of all
    `used-as` settings, and `declaring_use` returns the label of the override that gives a type or field such a use.
    """

    languages: tuple[str, ...] = ()
    options: Mapping[str, str] = {}
    uses: frozenset[str] = frozenset()
    declaring_use: Callable[[str, str], str | None] = lambda use, old_name: None
    evidence: Callable[[], Evidence] = Evidence  # Shows which languages are in use, if the config names none.
    errors_by_name: frozenset[str] = frozenset()  # The rules that some severity table of the config makes errors.
    # For each message, the field numbers that stored records contain but the schema lacks, each with one data file.
    stored_numbers: Mapping[str, Mapping[int, str]] = {}
    # Returns the numbers that a type has taken in the project's own goldens and ledger, and in every base.
    taken_in_any_version: Callable[[str], Iterable[Taken]] = lambda full_name: ()


class OtherBranch(NamedTuple):
    """A git ref that has new commits since this branch forked from it.

    A field that was added there has not been removed here, but this branch must not take its number or name.
    """

    name: str
    # Returns a type's members in the ref's goldens and in its sources. The flag says whether to include extensions.
    members: Callable[[str, bool], list[Members]]
    retired: Callable[[str], Mapping[int, Retired]]


class Schemas:
    """Both versions of the whole schema, for rules that look beyond their own pair. `ledger` uses the new names."""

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
        self.compared_shapes: dict[tuple[str, str], TypeCompatibility] = {}  # The comparer caches its results here.
        self.answers: dict[tuple[object, ...], object] = {}  # The functions marked `answered_once` cache here.
        # Tells whether the new version has any file in a package.
        self.has_package = cache(lambda package: bool(new.files_in(package)))

    def new_name(self, old_name: str) -> str:
        return renamed(old_name, self.renames)

    def old_name(self, new_name: str) -> str:
        return renamed(new_name, self._reversed_renames)

    def is_package_removed(self, package: str) -> bool:
        """Return whether the new version is known to have no file left in this package."""
        return bool(package) and self.new.has_files and not self.new.is_partial and not self.has_package(package)

    def compare_shapes(self, old_type: str, new_type: str, field: FieldVersions | None) -> TypeCompatibility:
        return self._comparer(self, old_type, new_type, field)

    @cached_property
    def _reversed_renames(self) -> dict[str, str]:
        return {new: old for old, new in self.renames.items()}


_Question = TypeVar("_Question", bound=Callable[..., object])


def answered_once(question: _Question) -> _Question:
    """Cache a function's results for one comparison. They are kept on its last argument, which must be `Schemas`."""

    @wraps(question)
    def ask(*arguments: Any) -> object:
        answers, key = arguments[-1].answers, (question, *arguments[:-1])
        if key not in answers:
            answers[key] = question(*arguments)
        return answers[key]

    return cast(_Question, ask)


class Pair:
    """The old and the new version of an element, such as a field. Some kinds of pair have only one version."""

    symbol: str
    file: str
    scope = old_symbol = ""
    schemas: Schemas  # Every pair that has parts sets this.
    # The changes of a pair have these, unless the check gives others. See `Change`.
    kind: str | None = None
    at: str | None = None

    def parts(self) -> Iterable["Pair"]:
        """Return the pairs inside this one, such as the fields of a message."""
        return ()

    def steps(self) -> tuple[Step, ...]:
        """Return what the ledger records when a change of this pair is accepted."""
        return ()

    def probes(self) -> tuple[Probe, ...]:
        """Return the fields to set when searching for a sample message that shows a break of this pair."""
        return ()

    def links(self, change: Change) -> Links:
        """Return the hints by which a change of this pair is grouped with other changes of the same edit."""
        return NO_LINKS

    def change(
        self,
        text: str,
        breaks: Breaks = SAFE,
        fix: str | None = None,
        *,
        symbol: str | None = None,
        file: str | None = None,
        message: str | None = None,
        steps: tuple[Step, ...] | None = None,
        inner_steps: tuple[Step, ...] = (),
        probes: tuple[Probe, ...] | None = None,
        witness: Witness | None = None,
        retires: tuple[Retirement, ...] = (),
        repair: Repair | None = None,
        at: str | None = None,
        former: str | None = None,
        kind: str | None = None,
        languages: tuple[str, ...] = (),
        rival_branch: str | None = None,
        setting: str | None = None,
        severity: str | None = None,
        may_be_reuse: bool = False,
        is_loosening: bool = False,
        topic: str | None = None,
        explains: tuple[str, ...] | None = None,
        links: Links | None = None,
        rule: str = "",
    ) -> Change:
        """Return a change of this pair. The keywords are the fields of `Change`, and the pair supplies their defaults.

        Unless a whole `message` is given, the message is the symbol followed by `text`.
        """
        symbol = self.symbol if symbol is None else symbol
        if probes is None:
            probes = self.probes() if damages_data(breaks) else ()
        change = Change(
            symbol=symbol,
            file=self.file if file is None else file,
            message=message or symbol + (text if text.startswith(":") else f" {text}"),
            breaks=breaks,
            steps=self.steps() if steps is None else steps,
            fix=fix,
            inner_steps=inner_steps,
            probes=probes,
            witness=witness,
            retires=retires,
            repair=repair,
            at=self.at if at is None else at,
            scope=self.scope,
            former=former,
            old_symbol=self.old_symbol,
            kind=kind or self.kind,
            languages=languages,
            rival_branch=rival_branch,
            setting=setting,
            severity=severity,
            may_be_reuse=may_be_reuse,
            is_loosening=is_loosening,
            topic=topic,
            explains=explains,
            rule=rule,
        )
        return change._replace(links=self.links(change) if links is None else links)


class OptionsPair(Pair):
    """The old and the new options of an element. The ledger files their steps under `owner`, prefixed by `label`."""

    def __init__(self, of: Pair, owner: str, label: str, old: Node, new: Node, symbol: str | None = None) -> None:
        self.schemas = of.schemas
        self.of, self.symbol, self.file, self.scope = of, symbol or of.symbol, of.file, of.scope
        self.old, self.new = child(old, "options"), child(new, "options")
        self._owner, self._label = owner, label
        self.at = "" if self.symbol == self.file else None

    def step(self, what: str, before: Holds, after: Holds) -> Step:
        return Step(self._owner, Trait(f"{self._label} {what}".strip()), before, after)

    def links(self, change: Change) -> Links:
        if self.symbol != self.file:
            return NO_LINKS
        links = file_option_links(change)
        if change.topic == "features":
            return links.causing([defaults_changed(self.file)])._replace(fix="restore the file's `features`")
        return links


def file_option_links(change: Change) -> Links:
    """Group a file option's change with the same change in other files, and with a rename of the file's package."""
    links = NO_LINKS.following(package_changed(change.file), "restore the options of {}", change.file)
    for _, option, before, after in change.steps[:1]:
        links = links.sharing(words_replaced(str(option), str(before), str(after)), "likewise in {}", change.file)
    return links


def options_pairs(of: Pair, owner: str, label: str, old: Node, new: Node, symbol: str | None = None) -> list[Pair]:
    """Return a list with the pair of the two declarations' options, or an empty list if the options are the same."""
    if old.get("options") == new.get("options"):
        return []
    return [OptionsPair(of, owner, label, old, new, symbol)]


def trait_step(owner: str, label: str, before: str, after: str) -> Step:
    return Step(owner, Trait(label), Holds(before), Holds(after))
