"""`apigold history`: the same rules, run over the first-parent log, to find what was retired and reused."""

import os
from collections.abc import Callable
from dataclasses import replace

from apigold import ledger
from apigold.config import Settings
from apigold.engine import bookkeeping
from apigold.engine.check import in_project
from apigold.engine.delta import Delta
from apigold.engine.findings import finding_of, in_order, source_lines, witness_for
from apigold.engine.judge import Judgement, Ruling, judge
from apigold.engine.update import write
from apigold.errors import ApigoldError
from apigold.files.tree import is_within, relative
from apigold.full_names import lineage
from apigold.ledger import Ledger, Passage
from apigold.outcome import Outcome
from apigold.results import Report, Witness
from apigold.rules.change import Change, Step
from apigold.rules.context import renamed
from apigold.rules.enum_values import ENUM_VALUE_NUMBER_CHANGED
from apigold.rules.fields import FIELD_NUMBER_CHANGED
from apigold.rules.pairwise import REUSE_RULES
from apigold.sources.git_log import commits_touching_protos, following_moves
from apigold.sources.load import load_schema
from apigold.sources.proto_schema import ProtoSchema
from apigold.sources.replay import Replay
from apigold.sources.selection import is_selected
from apigold.store import names, writer
from apigold.store.ledger_files import changed_files, path_of, read_ledger
from apigold.store.snapshot import Snapshot, StoredGoldens, Subject
from apigold.workspace import Workspace


def history(settings: Settings, workspace: Workspace, updating: bool) -> Outcome:
    repository = workspace.repository
    repository.require_commit("HEAD")
    if repository.is_shallow():
        raise ApigoldError("this shallow clone lacks most of its history. Run: git fetch --unshallow")
    today = load_schema(settings.given_sources, workspace.disk, settings, workspace)
    if not isinstance(today, ProtoSchema):
        raise ApigoldError("history reads .proto files, and this source is something else")
    commits = commits_touching_protos(repository)
    is_own = following_moves(commits, _own_paths(today, settings, repository.top))
    replay, memory = Replay(is_own, today.layout.import_path.roots, workspace), _Memory(settings)
    failures = []
    for done, commit in enumerate(commits):
        workspace.progress("reading history", done, len(commits))
        before = replay.schema
        if cause := replay.apply(commit):
            failures.append(f"{commit.id[:10]} does not compile: {cause}")
        memory.learn(before, replay.schema, commit.id[:10])
    if not replay.schema.digests:
        raise ApigoldError("; ".join(["HEAD has no file of this schema that compiles", *failures[-1:]]))
    memory.settle(replay.schema)
    retired = sum(len(ledger.last_retired(entries)) for entries in memory.book.values())
    summary = f"commits read: {len(commits)}, of which {len(failures)} did not compile; numbers retired: {retired}"

    found = {owner: tuple(e._replace(from_history=True) for e in entries) for owner, entries in memory.book.items()}
    if updating:
        with writer.sole_writer(settings.goldens):
            goldens, own, missing = _missing_entries(found, settings, workspace)
            contents = changed_files(_woven(own, missing, found), own, goldens)
            report, missing = write(contents, goldens, settings, workspace), {}
    else:
        _, _, missing = _missing_entries(found, settings, workspace)
        report = Report(stale=in_project(sorted(map(path_of, missing)), settings))
    rulings = [_ruling(change, missing) for change, _ in memory.events]
    subjects = [_subject_today(renamed(ruling.change.symbol, memory.renames), today) for ruling in rulings]
    located = today.locate(subjects)
    places = [located.get(subject) for subject in subjects]
    findings = [
        finding_of(ruling, place, witness, settings.project)
        for ruling, place, (_, witness) in zip(rulings, places, memory.events, strict=True)
    ]
    report = replace(report, findings=in_order(findings), notes=(summary, *failures))
    return Outcome("history", report, settings.project, workspace.top_level, source_lines(places, settings.project))


class _Memory:
    """The ledger that apigold would have kept, had it been there from the first commit."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._freed_in: dict[tuple[str, str], str] = {}
        self.book: Ledger = {}
        self.renames: dict[str, str] = {}
        self.events: list[tuple[Change, Witness | None]] = []

    def learn(self, before: Snapshot, after: Snapshot, commit: str) -> None:
        delta = Delta(before, after, {})
        if not delta.paths:
            return
        judgement = judge(delta, self._settings, self.book, standing=())
        if renames := judgement.comparison.renames:
            self._freed_in |= {(renamed(owner, renames), n): was for (owner, n), was in self._freed_in.items()}
            self.renames = {old: renamed(new, renames) for old, new in self.renames.items()} | dict(renames)
        changes = [ruling.change for ruling in judgement.rulings]
        reused = {change.symbol for change in changes if change.rule in REUSE_RULES}
        reuses = {id(c) for c in changes if c.rule in REUSE_RULES or (c.symbol not in reused and _displaces(c))}
        for ruling in judgement.rulings:
            change = ruling.change
            if id(change) in reuses:
                taken = _taken(change)
                freed = (
                    self._freed_in.get((taken.owner, taken.element), commit)
                    if taken.before in (ledger.FREE, ledger.RESERVED)
                    else commit
                )
                message = f"{change.message} (freed in {freed}, taken in {commit})"
                self.events.append((change._replace(message=message, fix=None), witness_for(ruling, judgement)))
            elif change.retires:
                self.events.append(
                    (change._replace(message=f"{change.message} (in {commit})", fix=None, steps=()), None)
                )
        self._freed_in |= {
            (owner, str(retired.number)): commit for change in changes for owner, retired in change.retires
        }
        self._record(judgement, reuses, f"reused in {commit}")

    def settle(self, head: Snapshot) -> None:
        """Whatever holds a retired number at HEAD is recorded, so that the next check does not report it anew."""
        judgement = judge(Delta(head, head, {}), self._settings, self.book)
        self._record(judgement, {id(ruling.change) for ruling in judgement.rulings}, "in use when the history was read")

    def _record(self, judgement: Judgement, reuses: set[int], reason: str) -> None:
        """`reuses` are the ids of the changes to record with the reason."""

        def of_numbers(change: Change) -> Change:
            return change._replace(steps=tuple(step for step in change.steps if ledger.is_number(step.element)))

        rulings = [
            Ruling(of_numbers(r.change), "error" if id(r.change) in reuses else "info") for r in judgement.rulings
        ]
        linked = tuple(
            r for r in rulings if r.change.steps and (r.severity == "error" or _has_past(r.change, self.book))
        )
        book = bookkeeping.with_steps(self.book, judgement._replace(rulings=linked), reason)
        self.book = bookkeeping.with_retirements(book, judgement)


def _has_past(change: Change, book: Ledger) -> bool:
    return any(int(step.element) in ledger.last_retired(book.get(step.owner, ())) for step in change.steps)


def _taken(change: Change) -> Step:
    numbers = [step for step in change.steps if ledger.is_number(step.element)]
    return numbers[-1] if numbers else Step("", "", "", "")


def _displaces(change: Change) -> bool:
    is_move = change.rule in (FIELD_NUMBER_CHANGED, ENUM_VALUE_NUMBER_CHANGED)
    return is_move and _taken(change).before not in (ledger.FREE, ledger.RESERVED)


def _ruling(change: Change, missing: Ledger) -> Ruling:
    if not change.steps:
        return Ruling(change, "info")
    taken = _taken(change)
    if any(
        isinstance(entry, Passage) and entry.reason and entry.fact == (taken.element, taken.before, taken.after)
        for entry in missing.get(taken.owner, ())
    ):
        return Ruling(change, "error")
    return Ruling(change, "info", "in the past, and recorded in the ledger")


def _missing_entries(found: Ledger, settings: Settings, workspace: Workspace) -> tuple[StoredGoldens, Ledger, Ledger]:
    """The goldens, their ledger, and what it lacks. An entry that an update wrote at the time is not lacking."""
    goldens = StoredGoldens(workspace.disk.folder(settings.goldens))
    own = read_ledger(goldens)
    missing = {}
    for owner, entries in found.items():
        known = {entry.fact for entry in own.get(owner, ())}
        if lacking := tuple(entry for entry in entries if entry.fact not in known):
            missing[owner] = lacking
    return goldens, own, missing


def _woven(own: Ledger, missing: Ledger, found: Ledger) -> Ledger:
    """History's entries are older than the project's own, but for the step that led to HEAD's use of a number."""
    woven = dict(own)
    for owner, entries in missing.items():
        final = {passage.element: passage for passage in ledger.passages(found[owner])}.values()
        current = [p for p in final if p in entries and p.after not in (ledger.FREE, ledger.RESERVED)]
        woven[owner] = (*ledger.added_since(current, entries), *own.get(owner, ()), *current)
    return woven


def _own_paths(today: ProtoSchema, settings: Settings, top: str) -> Callable[[str], bool]:
    """By today's layout. A file that exists but is not guarded was left out on purpose."""
    roots = sorted((os.path.realpath(root.path) for root in today.layout.import_path.roots), key=len, reverse=True)
    own_roots = {os.path.realpath(root.path) for root in today.layout.source_roots}

    def is_own(path: str) -> bool:
        place = os.path.normpath(os.path.join(os.path.realpath(top), path))
        root = next((root for root in roots if is_within(place, root)), None)
        if root is None or root not in own_roots:
            return False
        name = relative(place, root)
        if names.file_path(name) in today.digests:
            return True
        return not today.partial and not os.path.exists(place) and is_selected(name, settings.include, settings.exclude)

    return is_own


def _subject_today(symbol: str, today: Snapshot) -> Subject:
    return Subject(next(filter(None, map(today.file_declaring, lineage(symbol))), ""), symbol)
