"""One self-contained page: findings by message, with both versions side by side and the number line."""

import base64
import difflib
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import resources
from itertools import groupby, zip_longest
from typing import NamedTuple

from apigold.base.full_names import lineage
from apigold.base.results import Finding
from apigold.engine.outcome import NumberSpan, Outcome, TypeView
from apigold.report import Style, wording
from apigold.report.templating import environment

_CONTEXT_LINES, _FOLD_FROM_LINES, _FOLD_FROM_CELLS = 3, 30, 60


class Row(NamedTuple):
    """`state` is `same`, `changed` or `folded`."""

    state: str
    old: str | None
    new: str | None


class Cell(NamedTuple):
    state: str
    numbers: str
    label: str


class Card(NamedTuple):
    title: str
    findings: list[Finding]
    rows: list[Row]
    cells: list[Cell]


def render(outcome: Outcome, style: Style) -> str:
    findings, views = outcome.report.findings, {view.name: view for view in outcome.views}
    grouped: dict[str, list[Finding]] = {}
    for finding in findings:
        title = next((scope for scope in lineage(finding.symbol) if scope in views), finding.file)
        grouped.setdefault(title, []).append(finding)
    cards = [
        Card(
            title,
            own,
            *((list(_rows(views[title])), list(_cells(views[title].numbers))) if title in views else ([], [])),
        )
        for title, own in grouped.items()
    ]
    css, script = (
        resources.files(__package__).joinpath("templates", name).read_text("utf-8")
        for name in ("report.css", "report.js")
    )
    return (
        environment()
        .get_template("report.html.j2")
        .render(
            outcome=outcome,
            style=style,
            cards=cards,
            levels=Counter(finding.level or "compatible" for finding in findings),
            kinds=Counter(map(wording.kind_of, findings)),
            css=css,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def _rows(view: TypeView) -> Iterator[Row]:
    old, new = view.old_lines, view.new_lines
    folds = max(len(old), len(new)) > _FOLD_FROM_LINES
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        pairs = zip_longest(old[old_start:old_end], new[new_start:new_end])
        rows = [Row("same" if tag == "equal" else "changed", *pair) for pair in pairs]
        if tag == "equal" and folds and (hidden := len(rows) - 2 * _CONTEXT_LINES) > 1:
            rows[_CONTEXT_LINES:-_CONTEXT_LINES] = [Row("folded", f"{hidden} unchanged lines", None)]
        yield from rows


def _cells(spans: Sequence[NumberSpan]) -> Iterator[Cell]:
    if len(spans) > _FOLD_FROM_CELLS:
        spans = [span for state, run in groupby(spans, key=lambda span: span.state) for span in _folded(list(run))]
    for previous, span in zip([None, *spans], spans, strict=False):
        if previous and span.first > previous.last + 1:
            yield Cell("free", _numbers(previous.last + 1, span.first - 1), "")
        yield Cell(span.state, _numbers(span.first, span.last), span.label)


def _folded(run: list[NumberSpan]) -> list[NumberSpan]:
    if run[0].state != "live" or len(run) < 4:
        return run
    return [NumberSpan(run[0].first, run[-1].last, "live", f"{len(run)} in use")]


def _numbers(first: int, last: int) -> str:
    return str(first) if first == last else f"{first} to {last}"
