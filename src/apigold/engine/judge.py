"""From a delta to rulings: the rules find the changes, and policy and the ledger say how much each matters."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from apigold import policy
from apigold.config import Settings
from apigold.engine.delta import Delta
from apigold.errors import ApigoldError
from apigold.ledger import Entry, Ledger, Passage, added_in, last_retired, merge
from apigold.rules.catalog import all_rules
from apigold.rules.change import Change, breaks_from
from apigold.rules.compare import Comparison, Question, compare
from apigold.rules.context import carried
from apigold.rules.declarations import TYPE_ADDED
from apigold.rules.numbering import Slots
from apigold.rules.pairwise import RESERVED_USE_RULES
from apigold.schema.index import Schema
from apigold.store import names
from apigold.waivers import Waivers, accepted_names


class Ruling(NamedTuple):
    change: Change
    severity: str
    accepted: str | None = None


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
    branch_ledger: Ledger | None = None,
    standing: Collection[str] | None = None,
) -> Judgement:
    """What `branch_ledger` has beyond `ledger` can waive a break. `standing` defaults to all that retired a number."""
    old, new = Schema(delta.old), Schema(delta.new)
    old.other, new.other = new, old
    refused = delta.new.snapshot.refused
    is_first = not delta.old.digests  # Against no goldens at all, listing every type would say nothing.
    paths = sorted({*(() if is_first else delta.paths), *refused})
    if branch_ledger:
        ledger = merge(ledger, _from_history(added_in(branch_ledger, ledger), old))
    if standing is None:
        standing = [owner for owner, entries in ledger.items() if last_retired(entries)]
    for side in (delta.old, delta.new):
        side.preload([*paths, *map(names.message_path, standing)])

    def namesakes(name: str) -> Iterable[str]:
        endings = [
            names.message_path(f".{'.'.join(name.split('.')[start:])}") for start in range(1, name.count(".") + 1)
        ]
        messages = sorted(filter(names.is_message_path, delta.new.digests), key=lambda path: (len(path), path))
        return (names.subject_of(path) for ending in endings for path in messages if f".{path}".endswith(ending))

    hints = {name: end for name, (end, _) in accepted_names(added_in(branch_ledger or {}, ledger)).items()}
    comparison = compare(Question(old, new, paths, ledger, standing, hints, delta.new.snapshot.unguarded, namesakes))
    ledger = carried(ledger, comparison.renames)
    refused_files = {names.subject_of(path) for path in refused if path.startswith(names.FILES)}

    def severity_of(change: Change) -> str:
        file = (new.file(change.file) or old.file(change.file)) if settings.overrides else None
        return policy.severity_of(change, file.package if file else "", settings)

    def is_tolerated(link: Passage, change: Change) -> bool:
        rule = all_rules().get(link.rule)
        return bool(
            rule and severity_of(change._replace(rule=rule, breaks=breaks_from(link.breaks), severity=None)) != "error"
        )

    waivers = Waivers(added_in(branch_ledger or {}, ledger), comparison.renames, is_tolerated)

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


def _from_history(added: Ledger, old: Schema) -> Ledger:
    """What a branch's `history --update` says of the base. A reuse that the base does not have is the branch's own."""

    def is_of_base(owner: str, entry: Entry) -> bool:
        if not isinstance(entry, Passage):
            return True
        declared = old.type(owner)
        return declared is not None and entry.element in map(str, Slots(declared).numbers)

    return {
        owner: tuple(e for e in entries if e.from_history and is_of_base(owner, e)) for owner, entries in added.items()
    }
