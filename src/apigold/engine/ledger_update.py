"""The project's ledger as an update leaves it."""

from apigold.engine import bookkeeping
from apigold.engine.bases.baseline import goldens_at
from apigold.engine.evaluation import Evaluation
from apigold.engine.judging.verdict import Verdict
from apigold.ledger.entries import Ledger, added_in, merge, without_pending
from apigold.project.workspace import Workspace
from apigold.store.ledger_files import read_ledger


def updated_ledger(found: Evaluation, workspace: Workspace, reason: str | None) -> Ledger:
    """The errors are recorded as accepted for `reason`."""
    folder = found.goldens.folder.path
    merging = workspace.refs.merge_heads if found.forks else []
    parents = goldens_at([workspace.refs.require_commit("HEAD"), *merging], folder, workspace) if merging else []
    of_parents = [without_pending(read_ledger(parent)) for parent in parents]
    if found.verdict is None:
        return merge(*of_parents)
    judgements, ledger, _, since_last_update = found.verdict
    # A part of the schema cannot tell what the rest retired, and a tag does not know what was released after it.
    if found.forks and not found.diff.new.snapshot.partial and not any(fork.is_tag for fork in found.forks):
        ledger = added_in(ledger, _unreleased(found.verdict))
    ledger = merge(*(judgement.ledger for judgement in judgements), ledger, *of_parents)
    for judgement in judgements if found.forks else ():
        if since_last_update:
            ledger = bookkeeping.with_departures(ledger, since_last_update, judgement.ledger)
        ledger = bookkeeping.with_strays_spent(ledger, judgement)
    return bookkeeping.with_judgements(ledger, judgements, reason)


def _unreleased(verdict: Verdict) -> Ledger:
    """The branch's retirements of numbers that no base and no release has had."""
    found = added_in(verdict.own_ledger, verdict.released)
    for judgement in verdict.judgements:
        unknown = bookkeeping.unreleased_retirements(verdict.own_ledger, judgement)
        found = {owner: tuple(e for e in entries if e in unknown.get(owner, ())) for owner, entries in found.items()}
    return found
