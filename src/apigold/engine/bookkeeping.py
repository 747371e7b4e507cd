"""What the ledger must hold once a judgement's changes are in the goldens."""

from collections.abc import Iterable

from apigold.engine.judge import Judgement
from apigold.rules.change import Change, Step
from apigold.rules.context import carried
from apigold.store import ledger
from apigold.store.ledger import Entry, Ledger, Passage, Retired
from apigold.waivers import steps_of


def with_retirements(book: Ledger, judgement: Judgement) -> Ledger:
    """A number that `book` retired since the judgement's base is not retired twice."""
    book = carried(book, judgement.comparison.renames)
    additions: dict[str, list[Entry]] = {}
    last, since = {}, ledger.added_in(book, judgement.ledger)
    for owner, retired in _retirements(judgement):
        if owner not in last:
            last[owner] = ledger.last_retired(book.get(owner, ())), ledger.last_retired(since.get(owner, ()))
        ever, lately = last[owner]
        if retired.number not in lately and ever.get(retired.number, ())[:3] != retired[:3]:
            additions.setdefault(owner, []).append(retired)
            lately[retired.number] = retired
    return _appended(book, additions)


def with_steps(book: Ledger, judgement: Judgement, reason: str | None) -> Ledger:
    """Errors are recorded as accepted. Other changes are recorded only where a chain of acceptances may need them."""
    book = carried(book, judgement.comparison.renames)
    additions: dict[str, list[Entry]] = {}
    states: dict[str, dict[str, str]] = {}
    for change, severity, accepted in judgement.rulings:
        for step in () if accepted else steps_of(change):
            if step.owner not in states:
                entries = book.get(step.owner, ())
                retired = dict.fromkeys(map(str, ledger.last_retired(entries)), ledger.FREE)
                states[step.owner] = retired | ledger.last_states(entries)
            is_accepted = severity == "error" and reason
            if is_accepted or _is_link(step, change, states[step.owner].get(step.element)):
                passage = Passage(*step[1:], change.rule.id, reason if is_accepted and reason else "")
                additions.setdefault(step.owner, []).append(passage)
                states[step.owner][step.element] = step.after
    return _appended(book, additions)


def without_unreleased(book: Ledger, judgement: Judgement) -> Ledger:
    """Drops the branch's retirements of numbers that the base never had."""
    needed = {(owner, retired.number) for owner, retired in _retirements(judgement)}

    def stays(owner: str, entry: Entry) -> bool:
        return isinstance(entry, Passage) or entry.from_history or (owner, entry.number) in needed

    added = ledger.added_in(book, judgement.ledger)
    kept = {owner: tuple(entry for entry in entries if stays(owner, entry)) for owner, entries in added.items()}
    return _appended(judgement.ledger, kept)


def _is_link(step: Step, change: Change, last_state: str | None) -> bool:
    if last_state is not None:
        return last_state != step.after and (step.after != ledger.RESERVED or last_state != ledger.FREE)
    is_number = step.element.lstrip("-").isdigit()
    return bool(change.breaks) and is_number and step.before != ledger.FREE and step.after != ledger.RESERVED


def _retirements(judgement: Judgement) -> Iterable[tuple[str, Retired]]:
    return (retirement for ruling in judgement.rulings for retirement in ruling.change.retires)


def _appended(book: Ledger, additions: dict[str, list[Entry]] | Ledger) -> Ledger:
    grown = {owner: ledger.in_order((*book.get(owner, ()), *new)) for owner, new in additions.items() if new}
    return {**book, **grown}
