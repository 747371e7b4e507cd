"""What a run returns: the public result types."""

from collections.abc import Mapping
from dataclasses import dataclass, field

LEVELS = ("wire", "json", "source")
DIRECTIONS = ("backward", "forward")
LANGUAGES = ("java", "go", "cpp", "csharp", "python", "typescript")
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
    """`index` counts from 0. Records may be private, so only a verbose run has the `value` that is hurt."""

    file: str
    index: int
    value: str | None = None


@dataclass(frozen=True, kw_only=True)
class Records:
    """What the stored data says of a change. `first` is the first damaged record."""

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
    baseline: str | None = field(default=None, compare=False)  # The same edit is equal against any ref.
    records: Records | None = None  # None if no stored data reaches its type.
    edit: str = ""  # The findings of one edit share this key.
    is_cause: bool = True  # The edit's other findings follow from this one, and its `fix` is for them all.
    package: str = ""
    former: str | None = None  # The symbol's old name, if it had another.
    kind: str | None = None  # `addition` or `deprecation`.
    decided_by: str | None = None  # The setting that gave it its severity, if any did.

    @property
    def is_breaking(self) -> bool:
        """Whether it calls for a major release. A warning about an addition only asks for care in rolling it out."""
        if self.severity == "warning":
            return bool(self.breaks) and self.kind != "addition"
        return self.severity == "error" or bool(self.accepted)


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result of a check, update or diff. Paths are relative to the project."""

    findings: tuple[Finding, ...] = ()
    stale: tuple[str, ...] = ()
    created: tuple[str, ...] = ()
    rewritten: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> str:
        """`breaking`, `stale` or `clean`."""
        if any(finding.severity == "error" for finding in self.findings):
            return "breaking"
        return "stale" if self.stale else "clean"

    @property
    def bump(self) -> str:
        """The part of a semantic version that these findings raise: `major`, `minor`, `patch` or `none`."""
        if any(finding.is_breaking for finding in self.findings):
            return "major"
        if any(finding.kind or finding.breaks for finding in self.findings):
            return "minor"
        return "patch" if self.findings else "none"

    @property
    def exit_code(self) -> int:
        return {"clean": 0, "breaking": 1, "stale": 3}[self.status]
