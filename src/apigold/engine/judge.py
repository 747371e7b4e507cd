"""From a delta to rulings: the rules find the changes, and policy and the ledger say how much each matters."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from apigold import policy
from apigold.config import Settings
from apigold.engine.delta import Delta
from apigold.errors import ApigoldError
from apigold.ledger import Entry, Ledger, Passage, Retired, added_in, is_number, last_retired, merge
from apigold.rules.catalog import all_rules
from apigold.rules.change import Change, breaks_from
from apigold.rules.compare import Comparison, Question, compare
from apigold.rules.context import carried
from apigold.rules.declarations import TYPE_ADDED
from apigold.rules.pairwise import RESERVED_USE_RULES
from apigold.schema.index import Schema
from apigold.schema.model import Enum
from apigold.store import names
from apigold.waivers import Waivers, accepted_names


class Ruling(NamedTuple):
    change: Change
    severity: str
    accepted: str | None = None


class Branch(NamedTuple):
    """Its own ledger, and that of the mainlines, which may be ahead of the base."""

    ledger: Ledger
    of_mainlines: Ledger


class Judgement(NamedTuple):
    """`ledger` is what the rules were given."""

    delta: Delta
    old: Schema
    new: Schema
    comparison: Comparison
    rulings: tuple[Ruling, ...]
    ledger: Ledger

    @property
    def errors(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.severity == "error"]

    def accepting(self, reason: str) -> "Judgement":
        accepted = (Ruling(r.change, "info", reason) if r.severity == "error" else r for r in self.rulings)
        return self._replace(rulings=tuple(accepted))


def judge(
    delta: Delta,
    settings: Settings,
    ledger: Ledger,
    branch: Branch | None = None,
    standing: Collection[str] | None = None,
) -> Judgement:
    """What the `branch` has beyond `ledger` can waive a break. `standing` defaults to all that retired a number."""
    old, new = Schema(delta.old), Schema(delta.new)
    old.other, new.other = new, old
    refused = delta.new.snapshot.refused
    is_first = not delta.old.digests  # Against no goldens at all, listing every type would say nothing.
    paths = sorted({*(() if is_first else delta.paths), *refused})
    branch = branch or Branch({}, {})
    ledger = merge(ledger, _also_released(added_in(branch.ledger, ledger), branch.of_mainlines, old))
    if standing is None:
        standing = [owner for owner, entries in ledger.items() if last_retired(entries)]
    for side in (delta.old, delta.new):
        side.preload([*paths, *map(names.message_path, standing)])

    @cache
    def messages() -> list[str]:
        return sorted(filter(names.is_message_path, delta.new.digests), key=lambda path: (len(path), path))

    def namesakes(name: str) -> Iterable[str]:
        endings = [
            names.message_path(f".{'.'.join(name.split('.')[start:])}") for start in range(1, name.count(".") + 1)
        ]
        return (names.subject_of(path) for ending in endings for path in messages() if f".{path}".endswith(ending))

    hints = {name: end for name, (end, _) in accepted_names(added_in(branch.ledger, ledger)).items()}
    comparison = compare(Question(old, new, paths, ledger, standing, hints, delta.new.snapshot.unguarded, namesakes))
    ledger = carried(ledger, comparison.renames)
    refused_files = {names.subject_of(path) for path in refused if path.startswith(names.FILES)}

    def severity_of(change: Change) -> str:
        file = (new.file(change.file) or old.file(change.file)) if settings.overrides and not change.former else None
        return policy.severity_of(change, file.package if file else "", settings)

    def is_tolerated(link: Passage, change: Change) -> bool:
        rule = all_rules().get(link.rule)
        return bool(
            rule and severity_of(change._replace(rule=rule, breaks=breaks_from(link.breaks), severity=None)) != "error"
        )

    waivers = Waivers(added_in(branch.ledger, ledger), comparison.renames, is_tolerated)

    def rule_on(change: Change) -> Ruling:
        if change.file in refused_files and change.rule in RESERVED_USE_RULES:
            return Ruling(change, "error")
        severity = severity_of(change)
        reason = waivers.reason_for(change) if severity != "info" else None
        return Ruling(change, "info" if reason else severity, reason)

    rulings = tuple(rule_on(change) for change in comparison.changes if not (is_first and change.rule is TYPE_ADDED))
    judgement = Judgement(delta, old, new, comparison, rulings, ledger)
    if refused_files and not judgement.errors:
        raise ApigoldError(f"{min(refused_files)}: does not compile: it uses a number or name that it reserves")
    return judgement


def _also_released(added: Ledger, of_mainlines: Ledger, old: Schema) -> Ledger:
    """Those of a branch's new entries that are not its own doing."""

    def is_released(owner: str, entry: Entry) -> bool:
        if isinstance(entry, Retired):
            return entry.from_history or (entry in of_mainlines.get(owner, ()) and not uses(old, owner, entry.number))
        # A reuse that history found and the base does not have was made on the branch.
        return entry.from_history and is_number(entry.element) and uses(old, owner, int(entry.element))

    return {owner: tuple(entry for entry in entries if is_released(owner, entry)) for owner, entries in added.items()}


def uses(schema: Schema, owner: str, number: int) -> bool:
    declared = schema.type(owner)
    return declared is not None and number in (declared.names_at if isinstance(declared, Enum) else declared.by_number)
