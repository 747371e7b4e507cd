"""GitHub Actions workflow commands, which annotate the lines of a pull request."""

from apigold.engine.outcome import Outcome
from apigold.report import Style, wording

_COMMANDS = {"error": "error", "warning": "warning", "accepted": "notice"}
_DATA_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_DATA, _PROPERTY = str.maketrans(_DATA_ESCAPES), str.maketrans(_DATA_ESCAPES | {":": "%3A", ",": "%2C"})


def render(outcome: Outcome, style: Style) -> str:
    lines = []
    for finding in wording.with_stale(outcome, style):
        if name := _COMMANDS.get(wording.kind_of(finding)):
            file = wording.path_in_repository(finding, outcome)
            properties = {
                "file": file,
                "line": finding.line,
                "col": finding.column,
                "title": f"apigold: {finding.rule}",
            }
            lines.append(command(name, wording.paragraph(finding), **properties))
    closing = [
        f"{wording.headline(outcome)}: {wording.tally(outcome.report)}.",
        *(wording.next_step(outcome, style) or ()),
    ]
    return "".join(lines) + wording.inert(wording.printable(" ".join(closing))) + "\n"


def command(name: str, message: str, **properties: str | int | None) -> str:
    spelled = [
        f"{key}={wording.printable(str(value)).translate(_PROPERTY)}" for key, value in properties.items() if value
    ]
    return f"::{name} {','.join(spelled)}::{message.translate(_DATA)}\n"
