"""Findings as the edits that a person made, which is what reports tell and count."""

from collections.abc import Iterable
from typing import NamedTuple

from apigold.base.results import LEVELS, Finding, Witness

# The gravest first. An ignored break is one that the settings let pass.
VERDICTS = ("error", "warning", "accepted", "ignored", "compatible")


def verdict_of(finding: Finding) -> str:
    if finding.severity != "info":
        return finding.severity
    if finding.accepted:
        return "accepted"
    return "ignored" if finding.breaks else "compatible"


class Edit(NamedTuple):
    """It is told by its `lead`: the cause, unless something that follows from that is graver."""

    lead: Finding
    others: tuple[Finding, ...]

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (self.lead, *self.others)

    @property
    def verdict(self) -> str:
        return verdict_of(self.lead)

    @property
    def levels(self) -> list[str]:
        return [level for level in LEVELS if any(level in finding.breaks for finding in self.findings)]

    @property
    def witness(self) -> Witness | None:
        return next((finding.witness for finding in self.findings if finding.witness), None)

    @property
    def fix(self) -> str | None:
        """The cause has the fix for the whole edit."""
        if self.lead.accepted:
            return None
        return next((finding.fix for finding in self.findings if finding.is_cause and finding.fix), self.lead.fix)


def edits_of(findings: Iterable[Finding]) -> list[Edit]:
    """The gravest first, and otherwise in the order of the findings."""
    grouped: dict[str | int, list[Finding]] = {}
    for index, finding in enumerate(findings):
        grouped.setdefault(finding.edit or index, []).append(finding)
    return sorted(map(_edit_of, grouped.values()), key=lambda edit: VERDICTS.index(edit.verdict))


def _edit_of(findings: list[Finding]) -> Edit:
    lead, *others = sorted(findings, key=lambda f: (VERDICTS.index(verdict_of(f)), not f.is_cause))
    return Edit(lead, tuple(sorted(others, key=lambda finding: not finding.is_cause)))
