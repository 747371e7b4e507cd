"""What the ledger must hold once a judgement's changes are in the goldens."""

from collections.abc import Mapping, Sequence

from apigold import ledger
from apigold.engine.judge import Judgement, Ruling, uses
from apigold.ledger import FREE, RESERVED, Entry, Ledger, Passage, Retired
from apigold.rules.change import Change, Step, spelled
from apigold.rules.context import carried, renamed


def with_retirements(book: Ledger, judgement: Judgement) -> Ledger:
    """A number that `book` retired since the judgement's base is not retired twice."""
    book = carried(book, judgement.comparison.renames)
    since_base = ledger.added_in(book, judgement.ledger)
    additions: dict[str, list[Entry]] = {}
    for owner, retirements in _retirements(judgement).items():
        ever, lately = (ledger.last_retired(entries.get(owner, ())) for entries in (book, since_base))
        additions[owner] = [
            retired
            for number, retired in retirements.items()
            if number not in lately and (number not in ever or ever[number].fact != retired.fact)
        ]
    return _appended(book, additions)


def with_steps(book: Ledger, judgement: Judgement, reason: str | None) -> Ledger:
    """Errors are recorded as accepted. Other changes are recorded only where a chain of acceptances may need them."""
    book = carried(book, judgement.comparison.renames)
    additions: dict[str, list[Entry]] = {}
    states: dict[str, dict[str, str]] = {}
    for change, severity, waived in judgement.rulings:
        for step in () if waived else change.steps:
            if step.owner not in states:
                entries = book.get(step.owner, ())
                retired = dict.fromkeys(map(str, ledger.last_retired(entries)), FREE)
                states[step.owner] = retired | ledger.last_states(entries)
            if severity == "error" and reason:
                passage = Passage(step.element, step.before, step.after, change.rule.id, reason)
            elif _is_link(step, change, states[step.owner].get(step.element)):
                passage = Passage(step.element, step.before, step.after, change.rule.id, "", spelled(change.breaks))
            else:
                continue
            additions.setdefault(step.owner, []).append(passage)
            states[step.owner][step.element] = step.after
    return _appended(book, additions)


def with_departures(book: Ledger, own: Judgement, base: Ledger) -> Ledger:
    """Steps away from what the branch accepted. The base cannot see one that leads back to its own state."""
    added = ledger.added_in(book, base)
    accepted = {(owner, p.element) for owner, entries in added.items() for p in ledger.passages(entries) if p.reason}
    changes = [ruling.change for ruling in own.rulings]
    changes = [c._replace(steps=tuple(s for s in c.steps if (s.owner, s.element) in accepted)) for c in changes]
    unrenamed = own.comparison._replace(renames={})
    return with_steps(book, own._replace(rulings=tuple(Ruling(c, "info") for c in changes), comparison=unrenamed), None)


def unreleased(book: Ledger, judgement: Judgement) -> Ledger:
    """The branch's retirements of numbers that the base never had."""
    needed, old_names = _retirements(judgement), {new: old for old, new in judgement.comparison.renames.items()}

    def was_released(owner: str, number: int) -> bool:
        return number in needed.get(owner, ()) or uses(judgement.old, renamed(owner, old_names), number)

    found = {
        owner: tuple(
            e for e in entries if isinstance(e, Retired) and not e.from_history and not was_released(owner, e.number)
        )
        for owner, entries in ledger.added_in(book, judgement.ledger).items()
    }
    return {owner: entries for owner, entries in found.items() if entries}


def _is_link(step: Step, change: Change, last_state: str | None) -> bool:
    """`last_state` is None for an element that the ledger does not know. A plain retirement needs no step."""
    if last_state is None:
        changes_a_holder = ledger.is_number(step.element) and step.before != FREE and step.after != RESERVED
        frees_a_name = (step.before, step.after) == (ledger.USED, FREE)
        return (changes_a_holder or frees_a_name) and bool(change.breaks)
    return last_state != step.after and (last_state, step.after) != (FREE, RESERVED)


def _retirements(judgement: Judgement) -> dict[str, dict[int, Retired]]:
    found: dict[str, dict[int, Retired]] = {}
    of_rulings = (retirement for ruling in judgement.rulings for retirement in ruling.change.retires)
    for owner, retired in (*of_rulings, *judgement.comparison.retires):
        found.setdefault(owner, {}).setdefault(retired.number, retired)
    return found


def _appended(book: Ledger, additions: Mapping[str, Sequence[Entry]]) -> Ledger:
    grown = {owner: ledger.in_order((*book.get(owner, ()), *new)) for owner, new in additions.items() if new}
    return {**book, **grown}
