"""Judging a project against its bases, with the ledgers of all. A run with nothing to judge never imports this."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from apigold.base.errors import UnreadableGoldenError
from apigold.base.full_names import scope_chain
from apigold.compare.change import Change
from apigold.data.stored import StoredData
from apigold.engine.bases.baseline import Baseline
from apigold.engine.bases.other_branches import other_branch, released_retirements
from apigold.engine.bookkeeping import lacking_owners
from apigold.engine.findings import outcome_of
from apigold.engine.golden_diff import GoldenDiff
from apigold.engine.judging.judgement import Judgement, Ledgers, Ruling, judge
from apigold.engine.judging.stored_data import with_provenance
from apigold.engine.outcome import Action, Outcome
from apigold.files.tree import Folder
from apigold.ledger.entries import EMPTY, Ledger, added_in, last_retired, merge, without_pending
from apigold.project.settings import Policy
from apigold.project.workspace import Workspace
from apigold.store.ledger_files import path_of, read_ledger
from apigold.store.snapshot import Snapshot
from apigold.store.stored_goldens import StoredGoldens


class Verdict(NamedTuple):
    """One judgement for each baseline. `since_last_update` is that of the project's own goldens, if one was needed."""

    judgements: tuple[Judgement, ...]
    own_ledger: Ledger
    released: Ledger  # The retirements that the bases lack, but that some release has.
    since_last_update: Judgement | None = None

    @property
    def rulings(self) -> list[Ruling]:
        return [ruling for judgement in self.judgements for ruling in judgement.rulings]

    @property
    def errors(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.severity == "error"]

    def accepting(self, reason: str, is_chosen: Callable[[Change], bool]) -> "Verdict":
        return self._replace(judgements=tuple(judgement.accepting(reason, is_chosen) for judgement in self.judgements))

    def stale_ledger_paths(self) -> list[str]:
        owners = {owner for judgement in self.judgements for owner in lacking_owners(self.own_ledger, judgement)}
        return sorted(map(path_of, owners))

    def outcome(self, action: Action, workspace: Workspace, with_views: bool) -> Outcome:
        return outcome_of(action, self.judgements, workspace, with_views)


def verdict_on(
    goldens: StoredGoldens,
    own_diff: GoldenDiff,
    diffs: Sequence[tuple[Baseline, GoldenDiff]],
    policy: Policy,
    workspace: Workspace,
    updating: bool,
    data: StoredData | None,
    repository: Folder | None,
) -> Verdict:
    own = read_ledger(goldens, mend_conflicts=updating)
    of_bases = [_ledger_of(base, goldens, own, diff.new.snapshot) for base, diff in diffs]
    # What moved here brings its ledger along, and that adds to the project's own at the same base.
    at_commit = {base.commit: ledger for (base, _), ledger in zip(diffs, of_bases, strict=True) if not base.moved_in}
    of_bases = [
        merge(at_commit.get(base.commit, EMPTY), ledger) if base.moved_in else ledger
        for (base, _), ledger in zip(diffs, of_bases, strict=True)
    ]
    bases = [base for base, _ in diffs if base.schema]
    retired_here = {
        owner: added for ledger in of_bases for owner, added in added_in(own, ledger).items() if last_retired(added)
    }
    released = EMPTY
    if bases and retired_here:
        released = released_retirements(retired_here, bases, goldens.folder.path, own_diff.new, workspace)
    judgements = []
    for (base, diff), of_base in zip(diffs, of_bases, strict=True):
        settled = without_pending(of_base) if base.schema else without_pending(merge(of_base, own))
        ledgers = Ledgers(settled, own, released)
        others = [other_branch(tip, diff.new) for tip in base.tips]
        its_data = data
        if data and base.schema:
            of_other_bases = [other for each, other in diffs if each.schema and each.commit != base.commit]
            its_data = with_provenance(data, [base.commit], own_diff, of_other_bases)
        judgement = judge(
            diff, policy, ledgers, others, data=its_data, workspace=workspace, base=base, repository=repository
        )
        judgements.append(judgement._replace(baseline=base.name if base.schema else None))
    judgements = [_with_agreed_rivals(judgement, judgements) for judgement in judgements]
    verdict = Verdict(tuple(judgements), own, released)
    if not bases or not own_diff.paths or not any(added_in(own, j.ledger) for j in judgements):
        return verdict
    try:
        since_last_update = judge(
            own_diff, policy, Ledgers(without_pending(own), own), only_what_differs=True, workspace=workspace
        )
    except UnreadableGoldenError:
        return verdict
    if not workspace.refs.is_combining_commits:
        judgements = [_without_stray_acceptances(judgement, since_last_update) for judgement in judgements]
    return Verdict(tuple(judgements), own, released, since_last_update)


def _ledger_of(base: Baseline, goldens: StoredGoldens, own: Ledger, today: Snapshot) -> Ledger:
    if base.goldens is None or base.goldens.ledger_digests == goldens.ledger_digests:
        return own
    ledger = read_ledger(base.goldens, mend_conflicts=True, spares=own)
    if not base.is_shared:
        return ledger
    ours = [owner for owner in ledger if owner in own or any(map(today.file_declaring, scope_chain(owner)))]
    return {owner: ledger[owner] for owner in ours}


def _with_agreed_rivals(judgement: Judgement, judgements: Sequence[Judgement]) -> Judgement:
    """A ref can have several merge bases. What its tip has is a rival's only if all of them lack it."""
    rulings = judgement.rulings
    for sibling in judgements:
        if sibling is not judgement and sibling.baseline == judgement.baseline:
            rivals = {ruling.change.symbol for ruling in sibling.rulings if ruling.change.rival_branch}
            rulings = tuple(r for r in rulings if not r.change.rival_branch or r.change.symbol in rivals)
    return judgement._replace(rulings=rulings)


def _without_stray_acceptances(judgement: Judgement, since_last_update: Judgement) -> Judgement:
    """Accepting a break puts it in the goldens.

    So if the project's own goldens do not have the break yet, the acceptance was made elsewhere, and came along with a
    cherry-pick of something else.
    """
    new_errors = {(ruling.change.rule, ruling.change.steps) for ruling in since_last_update.errors}
    rulings = tuple(
        Ruling(ruling.change, "error")
        if ruling.accepted and (ruling.change.rule, ruling.change.steps) in new_errors
        else ruling
        for ruling in judgement.rulings
    )
    return judgement._replace(rulings=rulings)
