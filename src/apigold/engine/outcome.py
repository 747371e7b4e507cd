"""A report, and all else that its renderings may show."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from apigold.base.results import Report

Action = Literal["check", "update", "diff", "history"]
# What only some renderings show, and so is worked out on request.
Extra = Literal["views", "diffs"]
LEFT_OUT = "left out"  # A heading in the summary of `init`.


class NumberSpan(NamedTuple):
    first: int
    last: int
    state: Literal["live", "reserved", "retired", "conflict", "free"]
    label: str
    is_open_ended: bool = False  # It reaches the highest number that there is.


class TypeView(NamedTuple):
    """A changed declaration, or a file's header, as .proto text. Only messages and enums have `numbers`.

    `removed_members` names all that a removed declaration contained, at any depth, such as `Line.price`.
    """

    name: str
    old_lines: tuple[str, ...]
    new_lines: tuple[str, ...]
    numbers: tuple[NumberSpan, ...]
    removed_members: tuple[str, ...] = ()
    is_package_removed: bool = False  # The declaration was removed, and so was all the rest of its package.


class Run(NamedTuple):
    """What was compared with what. `settings` are by their keys in the config."""

    old: str
    new: str
    settings: Mapping[str, str]
    abbreviations: Mapping[str, str] = {}  # What a report that is sent to others shows in place of each local folder.


class Outcome(NamedTuple):
    """`source_lines` are by a finding's file and line. `compared` names the two sides of a diff."""

    action: Action
    report: Report
    project: str
    top_level: str | None = None
    source_lines: Mapping[tuple[str, int], str] = {}
    views: tuple[TypeView, ...] = ()
    stale_diffs: Mapping[str, str] = {}
    compared: tuple[str, ...] = ()
    fixable: bool = False
    acceptable: bool = True
    baselines: tuple[str, ...] = ()  # The refs that it was judged against.
    summary: tuple[tuple[str, str], ...] = ()  # For `init`, under headings: what is guarded, and what is not.
    runs: tuple[Run, ...] = ()
    bygone: frozenset[str] = frozenset()  # For `history`: the edits whose reused numbers have left again.
