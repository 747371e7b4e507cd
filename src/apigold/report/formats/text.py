"""Renders the report for a terminal or a log, in the style of a compiler's diagnostics."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from apigold.base.results import Finding
from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.edits import Edit, edits_of, verdict_of
from apigold.report.wording import counted, printable

_MOST_LINES, _MOST_PATHS, _MOST_COUNTS, _SUMMARY_FROM, _WIDEST_SOURCE = 80, 20, 6, 20, 160
_COLORS = {"error": "1;31", "warning": "1;33", "accepted": "1;32", "info": "1;36", "+": "32", "-": "31", "@": "36"}
_COLORS |= {"unreleased": "1;36", "bold": "1", "faint": "2"}
_MOST_HEADINGS = 20


def render(outcome: Outcome, style: Style) -> str:
    if style.verbosity < 0 and outcome.report.status == "clean" and not outcome.report.repairs:
        return ""
    return "".join(f"{wording.escape_ci_commands(line)}\n" for line in _Text(outcome, style).lines())


def groups_to_prove(findings: Sequence[Finding]) -> list[tuple[Finding, ...]]:
    """Return the findings of each edit whose details may fit in a report without `-v`."""
    edits = _with_rules_taking_turns(edits_of(each for each in findings if verdict_of(each) != "compatible"))
    return [edit.findings for edit in edits[:_MOST_LINES]]


class _Text:
    def __init__(self, outcome: Outcome, style: Style) -> None:
        self.outcome, self.report, self.style = outcome, outcome.report, style
        self.edits = edits_of(outcome.report.findings)

    def lines(self) -> Iterator[str]:
        verbosity = self.style.verbosity
        ending = [*(self.paths() if verbosity >= 0 else ()), *self.repairs(), *self.closing()]
        if verbosity > 0:
            # Number reuses that have since been undone come last.
            yield from self.edit_lines(sorted(self.edits, key=lambda e: e.lead.edit in self.outcome.undone_reuses))
            if len(self.edits) > _SUMMARY_FROM:
                yield from (*self.counts(wording.by_rule(self.edits)), "")
        else:
            # The command line prints the notes above the report.
            note_lines = sum(note.count("\n") + 1 for note in self.report.notes)
            yield from self.fitted(list(filter(self.is_listed, self.edits)), _MOST_LINES - note_lines - len(ending))
        yield from ending

    def is_listed(self, edit: Edit) -> bool:
        """Return whether a report without `-v` mentions the edit."""
        if edit.lead.edit in self.outcome.undone_reuses:
            return False
        if self.style.verbosity < 0:
            return edit.verdict == "error"
        is_a_listed_break = edit.verdict in ("error", "warning", "accepted", "unreleased")
        return is_a_listed_break or edit.lead.kind in ("custom-option", "dependency")

    def fitted(self, edits: Sequence[Edit], room: int) -> Iterator[str]:
        """Yield at most `room` lines: the gravest edits in full, then headings alone, and then counts of the rest."""
        room_for_counts = min(len(wording.by_rule(edits)), _MOST_COUNTS) + 2
        whole, brief, counted_only = _fitting(edits, room - 1, room_for_counts, lambda edit: len(self.block(edit)))
        yield from self.edit_lines(whole)
        yield from map(self.brief_heading, brief)
        if counted_only:
            yield f"... and {len(counted_only)} more; -v lists them all"
            yield from self.counts(wording.by_rule(counted_only)[:_MOST_COUNTS])
        elif brief and self.style.verbosity == 0:
            yield "... -v gives the details of these"
        if brief or counted_only:
            yield ""

    def counts(self, rows: Sequence[tuple[int, str, str]]) -> Iterator[str]:
        for number, verdict, rule in rows:
            yield f"{number:>7}  {self.paint(f'{verdict:<10}', verdict)}  {rule}"

    def edit_lines(self, edits: Sequence[Edit]) -> Iterator[str]:
        for edit in edits:
            yield from self.block(edit)
        if edits and edits[-1].verdict == "compatible":
            yield ""

    def block(self, edit: Edit) -> list[str]:
        if self.style.verbosity < 0:
            return [self.brief_heading(edit)]
        if edit.verdict == "compatible":
            return [self.heading(edit), *self.details(edit)]
        return [self.heading(edit), *self.excerpt(edit.lead), *self.details(edit), ""]

    def brief_heading(self, edit: Edit) -> str:
        return self.heading(edit, f" (with {counted(len(edit.others), 'more finding')})" if edit.others else "")

    def heading(self, edit: Edit, remark: str = "") -> str:
        finding = edit.lead
        file = self.local_path(finding.file) if finding.line else printable(finding.file)
        place = file + "".join(f":{number}" for number in (finding.line, finding.column) if number)
        label = edit.verdict if edit.verdict in ("accepted", "unreleased") else finding.severity
        rule = self.paint(f"[{finding.rule}]", "faint")
        text = printable(finding.message) + remark
        return f"{self.paint(place + ':', 'bold')} {self.paint(label + ':', label)} {text} {rule}"

    def excerpt(self, finding: Finding) -> Iterator[str]:
        source = self.outcome.source_lines.get((finding.file, finding.line or 0), "")
        if source.strip() and finding.column:
            start = max(finding.column - 1 - _WIDEST_SOURCE // 2, 0)
            before, rest = source[start : finding.column - 1], source[finding.column - 1 : start + _WIDEST_SOURCE]
            before, rest = (printable(part.replace("\t", "    ")) for part in (before, rest.rstrip()))
            yield f"{self.paint(f'{finding.line:>7} |', 'faint')} {before}{rest}"
            yield f"{self.paint('        |', 'faint')} {' ' * len(before)}{self.paint('^', finding.severity)}"

    def details(self, edit: Edit) -> Iterator[str]:
        previous = None
        other_findings = wording.other_findings(edit, in_full=self.style.verbosity > 0)
        settings = dict.fromkeys(finding.decided_by for finding in (edit.lead, *edit.others))
        decisions = [("set by", setting) for setting in settings if setting and self.style.verbosity > 0]
        for label, text in (*other_findings, *wording.details(edit, self.outcome), *decisions):
            heading = "" if label == previous else label
            yield f"  {self.paint(f'{heading:<6}', 'bold')}  {printable(text)}"
            previous = label

    def paths(self) -> Iterator[str]:
        report = self.report
        rewrote = "fixed" if self.outcome.action == "check" else "rewrote"
        lists = {"created": report.created, rewrote: report.rewritten, "removed": report.removed}
        if report.status == "stale" or self.style.verbosity > 0:
            lists["stale"] = report.stale
        share = _MOST_PATHS // max(sum(map(bool, lists.values())), 1)
        for verb, paths in lists.items():
            yield from self.listing(verb, paths, share)

    def listing(self, verb: str, paths: Sequence[str], most: int) -> Iterator[str]:
        shown = paths if self.style.verbosity > 0 else paths[:most]
        for path in shown:
            yield f"{self.paint(f'{verb:<7}', 'bold')} {self.local_path(path)}"
            for line in self.outcome.stale_diffs.get(path, "").splitlines() if verb == "stale" else ():
                yield f"    {self.paint(printable(line), line[:1])}"
        if len(paths) > len(shown):
            yield f"{self.paint(f'{verb:<7}', 'bold')} ... and {len(paths) - len(shown)} more; -v lists them all"

    def repairs(self) -> Iterator[str]:
        """Yield what `--fix` did. This is shown even in a quiet run, since the user's files have changed."""
        for repair in self.report.repairs:
            yield f"{self.local_path(repair.file)}: {self.paint('repaired:', 'accepted')} {printable(repair.message)}"
        if any(repair.renumbered for repair in self.report.repairs):
            yield wording.REGENERATE
        if self.report.repairs and (left := sum(edit.verdict == "error" for edit in self.edits)):
            yield f"Left for you: {counted(left, 'error')}, listed above."

    def closing(self) -> Iterator[str]:
        outcome, report = self.outcome, self.report
        if outcome.fixable and self.style.fix_command:
            yield f"Repair what can be repaired: {self.paint(printable(self.style.fix_command), 'bold')}"
        sentences = [f"{self.tally()}." if report.findings else "", self.state()]
        if step := wording.next_step(outcome, self.style):
            sentences += [step[0], self.paint(printable(step[1]), "bold")]
        yield " ".join(filter(None, sentences))
        if self.style.verbosity >= 0 and (step := wording.one_at_a_time(outcome, self.style)):
            yield f"{step[0]} {self.paint(printable(step[1]), 'bold')}"

    def tally(self) -> str:
        if self.outcome.action != "history":
            return wording.tally(self.edits)
        reuses = [edit for edit in self.edits if edit.verdict in ("error", "accepted")]
        unrecorded = sum(edit.verdict == "error" for edit in reuses)
        text = f"{counted(len(reuses), 'reuse')}, {unrecorded} of them not in the ledger"
        if unreleased := sum(edit.verdict == "unreleased" for edit in self.edits):
            text += f", and {unreleased} more of numbers that no release had"
        if undone := sum(edit.lead.edit in self.outcome.undone_reuses for edit in reuses):
            text += f". {len(reuses) - undone} still live, and {undone} gone from the schema since"
            if self.style.verbosity <= 0:
                text += ", which -v lists"
        return text

    def state(self) -> str:
        action, report = self.outcome.action, self.report
        written = {"created": report.created, "rewritten": report.rewritten, "removed": report.removed}
        changes = ", ".join(f"{len(paths)} {verb}" for verb, paths in written.items() if paths)
        if report.version_error:
            return f"{report.version_error}."
        if report.status == "breaking":
            if action != "update":
                return ""
            return "The goldens wait for the other errors." if changes else "Nothing was written."
        if action == "diff":
            return "" if report.findings else "No changes."
        if action == "history" and report.stale:
            return "The ledger lacks retired numbers."
        if action == "history":
            return f"The ledger is current: {changes}." if changes else "The ledger is current."
        if report.stale and action == "update":
            return "The goldens are current on disk, but not in this commit: `git add` them, and commit again."
        if report.stale:
            return f"{counted(len(report.stale), 'golden')} stale or missing."
        return f"Goldens updated: {changes}." if changes and action == "update" else "Goldens are current."

    def local_path(self, file: str) -> str:
        return printable(wording.path_from(os.getcwd(), file, self.outcome))

    def paint(self, text: str, role: str) -> str:
        return f"\x1b[{_COLORS[role]}m{text}\x1b[0m" if self.style.color and role in _COLORS else text


def _fitting(
    edits: Sequence[Edit], room: int, room_for_counts: int, length_of: Callable[[Edit], int]
) -> list[list[Edit]]:
    """Divide edits into those that fit whole in `room` lines, those that get a line each, and those only counted."""
    ranked = _with_rules_taking_turns(edits)
    whole = 0
    while whole < len(ranked):
        length, later = length_of(ranked[whole]), len(ranked) - whole - 1
        # Keep room for the headings of the later edits and a blank line, and for the counts if there are too many.
        kept = 0 if not later else later + 1 if later <= _MOST_HEADINGS else _MOST_HEADINGS + room_for_counts
        if length + kept > room and (whole or length + room_for_counts > room):
            break
        room, whole = room - length, whole + 1
    brief = len(ranked) if len(ranked) - whole < room else whole + max(room - room_for_counts, 0)
    places = {id(edit): place for place, edit in enumerate(edits)}
    parts = ranked[:whole], ranked[whole:brief], ranked[brief:]
    return [sorted(part, key=lambda edit: places[id(edit)]) for part in parts]


def _with_rules_taking_turns(edits: Sequence[Edit]) -> list[Edit]:
    """Sort by gravity. Among equally grave edits the rules take turns, so that no rule crowds out the others."""
    seen: Counter[tuple[object, ...]] = Counter()

    def turn(edit: Edit) -> tuple[tuple[int, int], int]:
        gravity = edit.gravity
        seen[gravity, edit.lead.rule] += 1
        return gravity, seen[gravity, edit.lead.rule]

    return sorted(edits, key=turn)
