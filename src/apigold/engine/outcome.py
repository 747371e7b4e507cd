"""What a command returns: the public report, and the extra details that some output formats show."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from apigold.base.record import Record
from apigold.base.results import Finding, Report

Action = Literal["check", "update", "diff", "history"]
LEFT_OUT = "left out"  # A heading in the summary of `init`.


class NumberSpan(NamedTuple):
    """A range of a type's field or enum numbers that are all in one state, for the HTML report's number line."""

    first: int
    last: int
    state: Literal["live", "reserved", "retired", "conflict", "free"]
    label: str
    is_open_ended: bool = False  # The range ends at the highest number that protobuf allows.

    @property
    def numbers(self) -> str:
        if self.first == self.last:
            return str(self.first)
        return f"{self.first} and up" if self.is_open_ended else f"{self.first} to {self.last}"


class TypeView(Record):
    """A changed declaration, or a file's header, as .proto text. Only messages and enums have `numbers`.

    `removed_members` names all that a removed declaration contained, at any depth, such as `Line.price`.
    """

    name: str
    old_lines: tuple[str, ...]
    new_lines: tuple[str, ...]
    numbers: tuple[NumberSpan, ...]
    removed_members: tuple[str, ...] = ()
    is_package_removed: bool = False  # The declaration was removed, and so was all the rest of its package.


class TextChange(NamedTuple):
    """Replaces the text of a file from one line and column up to another. Both count from 1, in code points."""

    file: str
    start: tuple[int, int]
    end: tuple[int, int]
    text: str


class Outcome(Record):
    """The result of a command, as the output formats receive it."""

    action: Action
    report: Report
    project: str
    top_level: str | None = None
    source_lines: Mapping[tuple[str, int], str] = {}  # The text of the line of each finding, by file and line.
    views: tuple[TypeView, ...] = ()
    stale_diffs: Mapping[str, str] = {}  # A unified diff for each stale golden.
    compared: tuple[str, ...] = ()  # The names of the two sides of `apigold diff`.
    fixable: bool = False  # `--fix` could mend one of the errors.
    suggestions: Mapping[str, tuple[TextChange, ...]] = {}  # The repair of each edit, by the edit's key.
    acceptable: bool = True  # This is False if a file does not compile, since `--accept` cannot help then.
    baselines: tuple[str, ...] = ()  # The git refs that the schema was compared with.
    summary: tuple[tuple[str, str], ...] = ()  # The headings and lines in which `init` says what it guards.
    # For `history`, the keys of the edits that reused a number which has since been removed again.
    undone_reuses: frozenset[str] = frozenset()

    def with_notes(self, before: Iterable[str] = (), after: Iterable[str] = ()) -> "Outcome":
        """Return the outcome with more notes around those that its report has."""
        return self._replace(report=self.report._replace(notes=(*before, *self.report.notes, *after)))


class BlockedCommit(Record):
    commit: str
    date: str
    subject: str
    findings: tuple[Finding, ...]  # These are the commit's errors.


class BlockedCommits(Record):
    """The result of `apigold history --blocked`: the past commits that today's settings would have stopped."""

    commits: tuple[BlockedCommit, ...]  # The newest comes first.
    judged: int  # The number of commits that changed the schema.
    notes: tuple[str, ...]
