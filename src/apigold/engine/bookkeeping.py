"""What the ledger must hold once a judgement's changes are in the goldens."""

from collections.abc import Iterable, Sequence

from apigold.base.breaks import SAFE
from apigold.compare.change import Change, StepsOnce
from apigold.compare.numbering import Members
from apigold.engine.judging.judgement import Judgement, Ruling
from apigold.ledger import recording
from apigold.ledger.elements import Holds, Number
from apigold.ledger.entries import (
    LOOSENED,
    Entry,
    Ledger,
    RecordedStep,
    Retired,
    Retirement,
    Step,
    added_in,
    copied_to_new_names,
    merge,
    steps_in,
)
from apigold.ledger.recording import ChangeToRecord
from apigold.rules.declarations.other_changes import OTHER_CHANGE


def with_judgements(ledger: Ledger, judgements: Sequence[Judgement], reason: str | None) -> Ledger:
    """With their steps and retirements. Their errors are recorded as accepted for `reason`."""
    records, accepted, steps = [], set(), StepsOnce()
    for judgement in judgements:
        ledger = copied_to_new_names(ledger, judgement.comparison.renames)
        for change, severity, accepted_for in judgement.rulings:
            if accepted_for:
                accepted |= {(step.owner, step.element) for step in steps.of(change, "accepted")}
            else:
                its_reason = reason if reason and severity == "error" else ""
                records.append(ChangeToRecord(change.rule, steps.of(change, severity), change.breaks, its_reason))
        records.append(ChangeToRecord(LOOSENED, judgement.comparison.loosenings, SAFE))
    ledger = recording.with_steps(recording.with_pending_resolved(ledger, accepted), records)
    for judgement in judgements:
        ledger = with_retirements(ledger, judgement)
    return ledger


def with_pending_acceptances(ledger: Ledger, changes: Iterable[Change], reason: str) -> Ledger:
    steps = StepsOnce()
    records = [ChangeToRecord(c.rule, steps.of(c), c.breaks, reason, pending=True) for c in changes]
    return recording.with_steps(ledger, records)


def with_strays_spent(ledger: Ledger, judgement: Judgement) -> Ledger:
    """A cherry-pick can bring along the acceptance of a change that it does not bring. A step back spends it."""
    records = []
    for owner, entries in added_in(ledger, judgement.ledger).items():
        by_number: dict[Number, list[RecordedStep]] = {}
        for step in steps_in(entries):
            if isinstance(step.element, Number) and not step.from_history:
                by_number.setdefault(step.element, []).append(step)
        if not by_number or (declared := judgement.new.type(owner)) is None:
            continue
        members = Members(declared, judgement.new.extensions(declared))
        for number, steps in by_number.items():
            start, end = steps[0].before, steps[-1].after
            if start != end and isinstance(start, Holds) and members.number_state(number.value) == start:
                records.append(ChangeToRecord(OTHER_CHANGE.id, [Step(owner, number, end, start)], SAFE))
    return recording.with_steps(ledger, records)


def with_retirements(ledger: Ledger, judgement: Judgement) -> Ledger:
    ledger = copied_to_new_names(ledger, judgement.comparison.renames)
    return recording.with_retirements(ledger, _retirements(judgement), judgement.ledger)


def with_departures(ledger: Ledger, since_last_update: Judgement, base: Ledger) -> Ledger:
    """With the steps that lead away from what the branch accepted.

    A judgement against the base cannot see a step that returns to the base's own state, and an acceptance must not
    outlive such a revert.
    """
    added = added_in(ledger, base)
    accepted = {(owner, step.element) for owner, entries in added.items() for step in steps_in(entries) if step.reason}
    comparison, steps = since_last_update.comparison, StepsOnce()
    taken = [ChangeToRecord(change.rule, steps.of(change), change.breaks) for change in comparison.changes]
    records = [
        record._replace(steps=[step for step in record.steps if (step.owner, step.element) in accepted])
        for record in (*taken, ChangeToRecord(LOOSENED, comparison.loosenings, SAFE))
    ]
    return recording.with_steps(ledger, records)


def unreleased_retirements(ledger: Ledger, judgement: Judgement) -> Ledger:
    """The branch's retirements of numbers that the base never had."""
    needed = recording.by_owner(_retirements(judgement))
    old_name = judgement.comparison.pair.schemas.old_name

    def is_unreleased(owner: str, entry: Entry) -> bool:
        if not isinstance(entry, Retired) or entry.from_history or entry.number in needed.get(owner, ()):
            return False
        return not judgement.old.uses_number(old_name(owner), entry.number)

    added = added_in(ledger, judgement.ledger)
    return {owner: tuple(entry for entry in entries if is_unreleased(owner, entry)) for owner, entries in added.items()}


def lacking_owners(own: Ledger, judgement: Judgement) -> list[str]:
    """The symbols for which the project's ledger lacks something that an update would write."""
    # The updates that accepted a change retired what each of its steps freed, which need not be what their sum does.
    unaccepted = judgement._replace(rulings=tuple(ruling for ruling in judgement.rulings if not ruling.accepted))
    return list(added_in(with_retirements(merge(judgement.ledger, own), unaccepted), own))


def _retirements(judgement: Judgement) -> list[Retirement]:
    return [*retired_by(judgement.rulings), *judgement.comparison.silent_retirements]


def retired_by(rulings: Iterable[Ruling]) -> list[Retirement]:
    """The users of a swapped type share one tuple of retirements, which is taken once."""
    distinct = {id(ruling.change.retires): ruling.change.retires for ruling in rulings}
    return [retirement for retires in distinct.values() for retirement in retires]
