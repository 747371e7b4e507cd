"""From a diff to rulings: the rules find the changes, and policy and the ledger say how much each matters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from apigold.base.errors import ApigoldError
from apigold.base.languages import Evidence
from apigold.compare.change import Change
from apigold.compare.pair import OtherBranch, Preferences
from apigold.compare.schemas import Question
from apigold.data.stored import StoredData
from apigold.engine.bases.baseline import Baseline
from apigold.engine.golden_diff import GoldenDiff
from apigold.engine.golden_view import GoldenView, views_of
from apigold.engine.judging import departures
from apigold.engine.judging.court import Court
from apigold.engine.judging.court import Ruling as Ruling
from apigold.engine.judging.languages import evidence_for
from apigold.engine.overrides.selection import Selector
from apigold.files.tree import Folder
from apigold.ledger.acceptances import Acceptances, accepted_names
from apigold.ledger.elements import Number
from apigold.ledger.entries import (
    EMPTY,
    Entry,
    Ledger,
    Retired,
    added_in,
    copied_to_new_names,
    copied_to_recorded_names,
    last_retired,
    merge,
)
from apigold.project.settings import Policy
from apigold.project.workspace import Workspace
from apigold.rules.comparison import Comparison, compare
from apigold.rules.declarations.reserved import RESERVED_NAME_USED, RESERVED_NUMBER_USED
from apigold.rules.declarations.types import TYPE_ADDED
from apigold.schema.index import Schema
from apigold.store import names

_RESERVATION_CONFLICTS = (RESERVED_NUMBER_USED.id, RESERVED_NAME_USED.id)
_NO_BASE = Baseline()


class Ledgers(NamedTuple):
    """What the `branch` has beyond the `base` can accept a break. `releases` has retirements from beyond the base."""

    base: Ledger = EMPTY
    branch: Ledger = EMPTY
    releases: Ledger = EMPTY


class Judgement(NamedTuple):
    """`ledger` is what the rules were given, under the new names."""

    diff: GoldenDiff
    views: tuple[GoldenView, GoldenView]
    old: Schema
    new: Schema
    comparison: Comparison
    rulings: tuple[Ruling, ...]
    ledger: Ledger
    baseline: str | None = None  # The ref, if it was judged against one.

    @property
    def errors(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.severity == "error"]

    def accepting(self, reason: str, is_chosen: Callable[[Change], bool]) -> "Judgement":
        rulings = list(self.rulings)
        for index, ruling in enumerate(rulings):
            if ruling.severity == "error" and is_chosen(ruling.change):
                rulings[index] = Ruling(ruling.change, "info", reason)
        return self._replace(rulings=tuple(rulings))


def judge(
    diff: GoldenDiff,
    policy: Policy,
    ledgers: Ledgers,
    others: Sequence[OtherBranch] = (),
    only_what_differs: bool = False,
    data: StoredData | None = None,
    workspace: Workspace | None = None,
    base: Baseline = _NO_BASE,
    repository: Folder | None = None,
) -> Judgement:
    """Unless `only_what_differs`, every type that ever retired a number is held against the ledger too."""
    old_view, new_view = views = views_of(diff)
    old, new = Schema(old_view, new_view), Schema(new_view, old_view)
    conflicts = diff.new.snapshot.reservation_conflicts
    is_first = not diff.old.digests  # Against no goldens at all, listing every type would say nothing.
    paths = sorted(conflicts if is_first else {*diff.paths, *conflicts})
    released: Ledger = merge(ledgers.base, _also_released(ledgers, old))
    released = copied_to_recorded_names(released, lambda name: new.type(name) is not None)
    retiring = [] if only_what_differs else [owner for owner, entries in released.items() if last_retired(entries)]
    for view in views:
        view.preload([*paths, *map(names.message_path, retiring)])

    accepted_ends = accepted_names(added_in(ledgers.branch, released))
    renames = {name: str(end) for name, (end, _) in accepted_ends.items()}
    selector = Selector(policy.overrides, old, (diff.old.snapshot, diff.new.snapshot))
    uses = frozenset(use for entry in policy.overrides for use in entry.used_as)
    evidence = cache(partial(evidence_for, diff.new.snapshot, workspace)) if workspace else Evidence
    preferences = Preferences(policy.languages, policy.options, uses, selector.declaring_use, evidence)
    namesakes = _Namesakes(diff.new.digests)
    still_existing = partial(departures.still_existing, diff, base.moved_out)
    question = Question(old, new, paths, released, retiring, renames, still_existing, namesakes, preferences, others)
    comparison = compare(question)
    if data and not is_first:
        from apigold.data.evidence import with_records

        comparison = with_records(comparison, question, data)
    released = copied_to_new_names(released, comparison.renames)

    conflicting_files = {names.subject_of(path) for path in conflicts if path.startswith(names.FILES)}
    court = Court(comparison, policy, selector, Acceptances(added_in(ledgers.branch, released), comparison.renames))
    rulings = []
    for change in comparison.changes:
        if base.moved_in and not departures.is_about(change, base.moved_in):
            continue  # The project that it came from judges the rest.
        if moved := departures.as_move(change, base.moved_out):
            rulings.append(Ruling(moved, "info"))
        elif change.file in conflicting_files and change.rule in _RESERVATION_CONFLICTS:
            rulings.append(Ruling(change, "error"))  # protoc refuses the file, whatever the settings say.
        elif not (is_first and change.rule == TYPE_ADDED.id):
            rulings += court.rulings_on(change)
    passing = [ruling.change for ruling in rulings if ruling.severity != "error" and not ruling.accepted]
    for change in departures.surviving_removals(passing, repository, diff.new.snapshot) if repository else ():
        rulings += court.rulings_on(change)
    judgement = Judgement(diff, views, old, new, comparison, tuple(rulings), released)
    if conflicting_files and not judgement.errors:
        raise ApigoldError(f"{min(conflicting_files)}: does not compile: it uses a number or name that it reserves")
    return judgement


class _Namesakes:
    """Finds the messages whose names end like a given one, the longest ending first."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = paths

    def __call__(self, full_name: str) -> Iterator[str]:
        parts = full_name.split(".")
        for start in range(1, len(parts)):
            ending = names.message_path("." + ".".join(parts[start:]))
            yield from (names.subject_of(path) for path in self._messages if f".{path}".endswith(ending))

    @cached_property
    def _messages(self) -> list[str]:
        return sorted(filter(names.is_message_path, self._paths), key=lambda path: (len(path), path))


def _also_released(ledgers: Ledgers, old: Schema) -> Ledger:
    """Those of a branch's new entries that are not its own doing."""

    def is_released(owner: str, entry: Entry) -> bool:
        if isinstance(entry, Retired):
            is_in_a_release = entry in ledgers.releases.get(owner, ())
            return entry.from_history or (is_in_a_release and not old.uses_number(owner, entry.number))
        # `history` records every reuse in the log. One that the base does not have was made on the branch.
        return entry.from_history and isinstance(entry.element, Number) and old.uses_number(owner, entry.element.value)

    added = added_in(ledgers.branch, ledgers.base)
    return {owner: tuple(entry for entry in entries if is_released(owner, entry)) for owner, entries in added.items()}
