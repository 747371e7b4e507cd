"""Renders the report as Markdown, for a pull request comment or a CI job summary."""

from typing import Any

from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.edits import VERDICTS, edits_of
from apigold.report.templating import environment

COMMENT_LIMIT = 65_536
_ROOM_FOR_HEADER_AND_FOOTER = 14_000


def render(outcome: Outcome, style: Style) -> str:
    """Render as many edits as fit in a GitHub comment, and summarise the rest.

    The size is measured in UTF-8 bytes, which is never less than GitHub's count of characters.
    """
    template = environment().get_template("report.md.j2")
    macros: Any = environment().get_template("findings.md.j2").module
    edits, room, left_out = edits_of(outcome.report.findings), COMMENT_LIMIT - _ROOM_FOR_HEADER_AND_FOOTER, []
    entries: dict[str, list[str]] = {verdict: [] for verdict in VERDICTS}
    for edit in edits:
        if room > 0:
            entry = str(macros.entry(edit, outcome, wording.path_in_repository(edit.lead, outcome)))
            room -= len(entry.encode())
        if room > 0:
            entries[edit.verdict].append(entry)
        else:
            left_out.append(edit)
    while True:
        text = template.render(outcome=outcome, edits=edits, style=style, entries=entries, left_out=left_out)
        if len(text.encode()) < COMMENT_LIMIT or not any(entries.values()):
            return text
        left_out, entries = edits, {verdict: [] for verdict in VERDICTS}
