"""The public types in which a run returns its results."""

from collections.abc import Mapping
from dataclasses import dataclass, field

LEVELS = ("wire", "json", "source")
DIRECTIONS = ("backward", "forward")
SEVERITIES = ("error", "warning", "info")


@dataclass(frozen=True, kw_only=True)
class Witness:
    """A message written under one schema, and what the protobuf runtime made of it under the other."""

    encoding: str
    direction: str
    type: str
    written: str
    data: str
    read: str
    elsewhere: str = ""  # What other runtimes do with the data, where that differs from Python's `read`.


@dataclass(frozen=True, kw_only=True)
class RecordPlace:
    """Locates one stored record: its file, and its position there, counted from 0.

    Records may be private, so the damaged `value` is filled in only in a verbose run.
    """

    file: str
    index: int
    value: str | None = None


@dataclass(frozen=True, kw_only=True)
class Records:
    """Counts the stored records that were read to test a change, and those that the change damages."""

    read: int
    damaged: int
    first: RecordPlace | None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What happened to one symbol. `breaks` maps each broken level to the directions in which data fails."""

    rule: str
    severity: str
    symbol: str
    level: str | None
    breaks: Mapping[str, tuple[str, ...]]
    file: str
    line: int | None
    column: int | None
    message: str
    fix: str | None
    accepted: str | None
    witness: Witness | None
    languages: tuple[str, ...] = ()
    baseline: str | None = field(default=None, compare=False)  # The git ref that it was found against.
    records: Records | None = None  # None if no stored record can contain the symbol's type.
    edit: str = ""  # The findings of one edit share this key.
    is_cause: bool = True  # The edit's other findings follow from this one, and its `fix` is for them all.
    package: str = ""
    former: str | None = None  # The symbol's old name, if it had another.
    kind: str | None = None  # `addition`, `deprecation`, `custom-option` or `dependency`.
    decided_by: str | None = None  # The setting that chose the finding's severity, if one did.
    released: str | None = None  # A release that has the thing that the finding breaks.
    is_unreleased: bool = False  # The break passes because no release has that thing.

    @property
    def is_breaking(self) -> bool:
        """Return whether the finding calls for a major release.

        A warning about an addition does not: it only asks for care in rolling the addition out.
        """
        if self.severity == "warning":
            return bool(self.breaks) and self.kind != "addition"
        return self.severity == "error" or bool(self.accepted)


@dataclass(frozen=True, kw_only=True)
class Repaired:
    """What `--fix` did to one field, enum value or type. If a number moved, the code must be generated again."""

    file: str
    symbol: str
    message: str
    renumbered: bool


def harm_rank(finding: Finding) -> int:
    """Rank a finding by what it harms, lowest for the worst.

    The order is: stored records, binary data, JSON data, and then the breaks that corrupt nothing, by their level.
    """
    harms = [
        finding.records and finding.records.damaged,
        finding.breaks.get("wire"),
        finding.breaks.get("json"),
        *(level in finding.breaks for level in LEVELS),
    ]
    return next((rank for rank, harm in enumerate(harms) if harm), len(harms))


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result of a check, update or diff. Paths are relative to the project."""

    findings: tuple[Finding, ...] = ()
    stale: tuple[str, ...] = ()
    created: tuple[str, ...] = ()
    rewritten: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    version_error: str | None = None  # Why the version that `diff --release` was given does not fit the change.
    repairs: tuple[Repaired, ...] = ()

    @property
    def status(self) -> str:
        """Return `breaking` if there is an error, else `stale` if a golden is out of date, else `clean`."""
        if self.version_error or any(finding.severity == "error" for finding in self.findings):
            return "breaking"
        return "stale" if self.stale else "clean"

    @property
    def bump(self) -> str:
        """Return the part of a semantic version that these findings raise: `major`, `minor`, `patch` or `none`."""
        if any(finding.is_breaking for finding in self.findings):
            return "major"
        if any(finding.kind in ("addition", "deprecation") or finding.breaks for finding in self.findings):
            return "minor"
        return "patch" if self.findings else "none"

    @property
    def exit_code(self) -> int:
        return {"clean": 0, "breaking": 1, "stale": 3}[self.status]
