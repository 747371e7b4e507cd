"""Renders the report as GitHub Actions workflow commands, which annotate the lines of a pull request."""

from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.edits import edits_of

_COMMANDS = {"error": "error", "warning": "warning", "accepted": "notice"}
_MOST_OF_A_KIND = 10  # GitHub shows at most this many errors, warnings or notices for one step.
_MOST_LOG_LINES = 200
_DATA_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_DATA, _PROPERTY = str.maketrans(_DATA_ESCAPES), str.maketrans(_DATA_ESCAPES | {":": "%3A", ",": "%2C"})


def render(outcome: Outcome, style: Style) -> str:
    edits, lines, left_out = wording.edits_and_stale_goldens(outcome, style), [], []
    for kind, name in _COMMANDS.items():
        of_kind = [edit for edit in edits if edit.verdict == kind]
        for edit in of_kind[:_MOST_OF_A_KIND]:
            finding = edit.lead
            place = {"file": wording.path_in_repository(finding, outcome), "line": finding.line, "col": finding.column}
            lines.append(command(name, wording.paragraph(edit, outcome), **place, title=f"apigold: {finding.rule}"))
        if rest := [edit.lead for edit in of_kind[_MOST_OF_A_KIND:]]:
            left_out.append(wording.counted(len(rest), f"more {name}"))
            lines += [
                _log_line(f"{f.file}:{f.line or 1}: {kind}: {f.message} [{f.rule}]") for f in rest[:_MOST_LOG_LINES]
            ]
    closing = [f"{wording.headline(outcome)}: {wording.tally(edits_of(outcome.report.findings))}."]
    if left_out:
        closing.append(f"Not annotated: {', '.join(left_out)}.")
    return "".join(lines) + _log_line(" ".join([*closing, *(wording.next_step(outcome, style) or ())]))


def _log_line(text: str) -> str:
    return wording.escape_ci_commands(wording.printable(text)) + "\n"


def command(name: str, message: str, **properties: str | int | None) -> str:
    spelled = [
        f"{key}={wording.printable(str(value)).translate(_PROPERTY)}" for key, value in properties.items() if value
    ]
    return f"::{name} {','.join(spelled)}::{message.translate(_DATA)}\n"
