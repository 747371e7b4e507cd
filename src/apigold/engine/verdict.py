"""Judging a project against its base, with the ledgers of both. A run with nothing to judge never imports this."""

from typing import NamedTuple

from apigold.base.full_names import lineage
from apigold.engine.baseline import Baseline, mainline_goldens
from apigold.engine.bookkeeping import lacking_owners
from apigold.engine.findings import outcome_of
from apigold.engine.golden_diff import GoldenDiff
from apigold.engine.judgement import Judgement, Ledgers, judge
from apigold.engine.outcome import Action, Outcome
from apigold.ledger.entries import Ledger, added_in, last_retired, merge
from apigold.project.settings import Policy
from apigold.project.workspace import Workspace
from apigold.store.ledger_files import path_of, read_ledger
from apigold.store.snapshot import StoredGoldens


class Verdict(NamedTuple):
    judgement: Judgement
    own_ledger: Ledger

    def stale_ledger_paths(self) -> list[str]:
        return list(map(path_of, lacking_owners(self.own_ledger, self.judgement)))

    def outcome(self, action: Action, workspace: Workspace, with_views: bool) -> Outcome:
        return outcome_of(action, self.judgement, workspace, with_views)


def verdict_on(
    diff: GoldenDiff, goldens: StoredGoldens, base: Baseline, policy: Policy, workspace: Workspace, updating: bool
) -> Verdict:
    released = own = read_ledger(goldens, mend_conflicts=updating)
    if base.goldens and base.goldens.ledger_digests != goldens.ledger_digests:
        released = read_ledger(base.goldens, mend_conflicts=True, spares=own)
    if base.is_shared:
        schema = diff.new.snapshot
        ours = [owner for owner in released if owner in own or any(map(schema.file_declaring, lineage(owner)))]
        released = {owner: released[owner] for owner in ours}
    if base.schema is None:
        return Verdict(judge(diff, policy, Ledgers(merge(released, own))), own)
    of_mainlines: Ledger = {}
    if any(map(last_retired, added_in(own, released).values())):
        stored = mainline_goldens(goldens.folder.path, workspace)
        of_mainlines = merge(*(read_ledger(each, mend_conflicts=True, spares=own) for each in stored))
    return Verdict(judge(diff, policy, Ledgers(released, own, of_mainlines)), own)
