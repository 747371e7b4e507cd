"""What the ledger must hold once a judgement's changes are in the goldens."""

from apigold.engine.judgement import Judgement
from apigold.ledger import recording
from apigold.ledger.entries import Entry, Ledger, Retired, Retirement, added_in, following_renames, merge, steps_in
from apigold.ledger.recording import Record


def with_judgement(ledger: Ledger, judgement: Judgement, reason: str | None) -> Ledger:
    """With its steps and its retirements. Its errors are recorded as accepted for `reason`."""
    records = [
        Record(change.rule, change.steps, change.breaks, reason if reason and severity == "error" else "")
        for change, severity, accepted in judgement.rulings
        if not accepted
    ]
    ledger = recording.with_steps(following_renames(ledger, judgement.comparison.renames), records)
    return with_retirements(ledger, judgement)


def with_retirements(ledger: Ledger, judgement: Judgement) -> Ledger:
    ledger = following_renames(ledger, judgement.comparison.renames)
    return recording.with_retirements(ledger, _retirements(judgement), judgement.ledger)


def with_departures(ledger: Ledger, since_last_update: Judgement, base: Ledger) -> Ledger:
    """With the steps that lead away from what the branch accepted.

    A judgement against the base cannot see a step that returns to the base's own state, and an acceptance must not
    outlive such a revert.
    """
    added = added_in(ledger, base)
    accepted = {(owner, step.element) for owner, entries in added.items() for step in steps_in(entries) if step.reason}
    records = [
        Record(change.rule, [step for step in change.steps if (step.owner, step.element) in accepted], change.breaks)
        for change in since_last_update.comparison.changes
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
    of_rulings = [retirement for ruling in judgement.rulings for retirement in ruling.change.retires]
    return [*of_rulings, *judgement.comparison.silent_retirements]
