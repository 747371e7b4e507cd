"""What `apigold history --blocked` returns: the past commits that today's settings would have stopped."""

from typing import NamedTuple

from apigold.base.results import Finding


class BlockedCommit(NamedTuple):
    commit: str
    date: str
    subject: str
    findings: tuple[Finding, ...]  # These are the commit's errors.


class BlockedCommits(NamedTuple):
    commits: tuple[BlockedCommit, ...]  # The newest comes first.
    judged: int  # The number of commits that changed the schema.
    notes: tuple[str, ...]
