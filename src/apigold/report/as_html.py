"""One self-contained page: edits by declaration, with both versions side by side and the number line."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from importlib import resources
from typing import NamedTuple

from apigold.base.full_names import lineage
from apigold.base.results import Finding
from apigold.engine.outcome import Outcome
from apigold.report import Style, wording
from apigold.report.edits import VERDICTS, Edit, edits_of
from apigold.report.side_by_side import Cell, Row, cells_of, rows_of
from apigold.report.templating import environment

_NO_PACKAGE = "(none)"
# What the page can be filtered by, and an edit's values for each.
_FACETS: dict[str, Callable[[Edit], Iterable[str]]] = {
    "level": lambda edit: edit.levels or (["compatible"] if edit.verdict == "compatible" else []),
    "verdict": lambda edit: [edit.verdict],
    "package": lambda edit: dict.fromkeys(finding.package or _NO_PACKAGE for finding in edit.findings),
    "rule": lambda edit: dict.fromkeys(finding.rule for finding in edit.findings),
}


class Card(NamedTuple):
    title: str
    edits: list[Edit]
    rows: list[Row]
    cells: list[Cell]


def render(outcome: Outcome, style: Style) -> str:
    findings = outcome.report.findings
    edits = edits_of(findings)
    anchors = {id(f): f"f-{mark[:12]}" for f, mark in zip(findings, wording.fingerprints(findings), strict=True)}
    css, script = (
        resources.files(__package__).joinpath("templates", name).read_text("utf-8")
        for name in ("report.css", "report.js")
    )
    template = environment().get_template("report.html.j2")
    return template.render(
        outcome=outcome,
        style=style,
        edits=edits,
        cards=_cards(edits, outcome),
        reasons=Counter(reason for edit in edits for reason in wording.reasons(edit)),
        counts={name: _worst_first(edits, values_of) for name, values_of in _FACETS.items()},
        attributes_of=_attributes,
        anchor_of=lambda finding: anchors[id(finding)],
        css=css,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _cards(edits: Sequence[Edit], outcome: Outcome) -> list[Card]:
    views = {view.name: view for view in outcome.views}

    def title_of(finding: Finding) -> str:
        return next((scope for scope in lineage(finding.symbol) if scope in views), finding.file)

    cards: dict[str, Card] = {}
    for edit in edits:
        if (title := title_of(edit.lead)) not in cards:
            view = views.get(title)
            cards[title] = Card(title, [], rows_of(view) if view else [], cells_of(view.numbers) if view else [])
        cards[title].edits.append(edit)
    return list(cards.values())


def _worst_first(edits: Sequence[Edit], values_of: Callable[[Edit], Iterable[str]]) -> dict[str, Counter[str]]:
    """For each value, how many edits have each verdict."""
    counts: dict[str, Counter[str]] = {}
    for edit in edits:
        for value in values_of(edit):
            counts.setdefault(value, Counter())[edit.verdict] += 1
    order = sorted(counts, key=lambda value: ([-counts[value][verdict] for verdict in VERDICTS], value))
    return {value: counts[value] for value in order}


def _attributes(edit: Edit) -> dict[str, str]:
    """What the script filters by. `names` are searched beside the text, which may have only a part of each."""
    names = (name for finding in edit.findings for name in (finding.symbol, finding.former) if name)
    values = {name: values_of(edit) for name, values_of in _FACETS.items()} | {"names": dict.fromkeys(names)}
    return {f"data-{name}": wording.printable(" ".join(listed)) for name, listed in values.items()}
