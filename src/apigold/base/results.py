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


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One edit to the schema. `breaks` maps each broken level to the directions in which data fails."""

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
    def exit_code(self) -> int:
        return {"clean": 0, "breaking": 1, "stale": 3}[self.status]
