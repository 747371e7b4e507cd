"""For a pull request comment, a job summary or release notes."""

from typing import Any

from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.templating import environment

COMMENT_LIMIT = 65_536
_ROOM_FOR_THE_FRAME = 14_000
_KINDS = ("error", "warning", "accepted", "unwatched", "compatible")


def render(outcome: Outcome, style: Style) -> str:
    """Counted in UTF-8 bytes, which is never fewer than however GitHub counts characters."""
    template = environment().get_template("report.md.j2")
    macros: Any = environment().get_template("findings.md.j2").module
    room, left_out = COMMENT_LIMIT - _ROOM_FOR_THE_FRAME, []
    entries: dict[str, list[str]] = {kind: [] for kind in _KINDS}
    for finding in sorted(outcome.report.findings, key=lambda finding: _KINDS.index(wording.kind_of(finding))):
        if room > 0:
            entry = str(macros.entry(finding, outcome, wording.path_in_repository(finding, outcome)))
            room -= len(entry.encode())
        if room > 0:
            entries[wording.kind_of(finding)].append(entry)
        else:
            left_out.append(finding)
    while True:
        text = template.render(outcome=outcome, report=outcome.report, style=style, entries=entries, left_out=left_out)
        if len(text.encode()) < COMMENT_LIMIT or not any(entries.values()):
            return text
        left_out, entries = list(outcome.report.findings), {kind: [] for kind in _KINDS}
