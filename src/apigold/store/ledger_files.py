"""The ledger as files: one for each symbol, so that branches rarely collide."""

import re
from collections.abc import Iterable

from apigold.errors import ApigoldError
from apigold.files import text
from apigold.ledger import Entry, Ledger, Passage, Retired, in_order, union
from apigold.store import names
from apigold.store.snapshot import StoredGoldens
from apigold.store.textproto import INTEGER, STRING, Node, Shape, children, parse, quote, scalar

_HISTORY = {"from_history": re.compile("true")}
_ALWAYS = ("element", "from", "to", "rule")
_GRAMMAR = Shape(
    {
        "path": STRING,
        "retired": Shape({"number": INTEGER, "name": STRING, "type": STRING, **_HISTORY}, ("number", "name")),
        "step": Shape({**dict.fromkeys((*_ALWAYS, "accepted", "breaks"), STRING), **_HISTORY}, _ALWAYS),
    },
    required=("path",),
    repeated=("retired", "step"),
)
_CONFLICT = re.compile(r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\n(.*?)^>{7}[^\n]*$")


def path_of(owner: str) -> str:
    return names.LEDGER + (owner + names.SUFFIX if owner.startswith(names.FILES) else names.message_path(owner))


def read_ledger(goldens: StoredGoldens, mend_conflicts: bool = False, spares: Ledger | None = None) -> Ledger:
    """`spares` stand in for files that cannot be read, so that a branch can repair what its base has damaged."""
    ledger = {}
    for path in sorted(goldens.ledger_digests):
        owner, sides = _owner_of(path), [text.decode(goldens.read(path))]
        has_conflict = bool(_CONFLICT.search(sides[0]))
        if mend_conflicts and has_conflict:
            sides = [kept for side in (r"\1", r"\2") if (kept := _CONFLICT.sub(side, sides[0])).strip()] or [""]
        try:
            ledger[owner] = union(*(_parsed(path, side, goldens.label(path)) for side in sides))
        except ApigoldError as error:
            if not spares or owner not in spares:
                remedy = (
                    "--update keeps both sides"
                    if has_conflict and not mend_conflicts
                    else "Restore it from git's history"
                )
                raise ApigoldError(f"{error}. {remedy}") from error
            ledger[owner] = spares[owner]
    return ledger


def changed_files(ledger: Ledger, stored: Ledger, goldens: StoredGoldens) -> dict[str, bytes | None]:
    """What to write, or with None remove, so that the `stored` ledger becomes `ledger`."""
    contents = {}
    for owner in {*ledger, *stored}:
        entries, path = in_order(ledger.get(owner, ())), path_of(owner)
        if entries != stored.get(owner, ()) or (entries and _CONFLICT.search(text.decode(goldens.read(path)))):
            contents[path] = _ledger_text(owner, entries) if entries else None
    return contents


def _owner_of(path: str) -> str:
    place = path.removeprefix(names.LEDGER)
    return place.removesuffix(names.SUFFIX) if place.startswith(names.FILES) else names.subject_of(place)


def _parsed(path: str, content: str, label: str) -> list[Entry]:
    root = parse(content, label, _GRAMMAR)
    if path_of(scalar(root, "path")) != path:
        raise ApigoldError(f"{label}:1: `path` is {scalar(root, 'path')}, but the file name says {_owner_of(path)}")
    if len(root) == 1:
        raise ApigoldError(f"{label}:1: the ledger file has no entry; it looks truncated")
    return [*map(_retired, children(root, "retired")), *map(_passage, children(root, "step"))]


def _retired(node: Node) -> Retired:
    return Retired(int(scalar(node, "number")), scalar(node, "name"), scalar(node, "type"), "from_history" in node)


def _passage(node: Node) -> Passage:
    element, before, after, rule, reason, breaks = (scalar(node, key) for key in (*_ALWAYS, "accepted", "breaks"))
    return Passage(element, before, after, rule, reason, breaks, "from_history" in node)


def _ledger_text(owner: str, entries: Iterable[Entry]) -> bytes:
    """One entry a line, so that keeping both sides of a merge conflict is always right."""
    lines = [f"path: {quote(owner)}"]
    for entry in entries:
        if isinstance(entry, Retired):
            words, members = [f"retired {{ number: {entry.number}"], {"name": entry.name, "type": entry.type}
        else:
            words = ["step {"]
            members = {"element": entry.element, "from": entry.before, "to": entry.after, "rule": entry.rule}
            members |= {"accepted": entry.reason, "breaks": entry.breaks}
        words += [f"{key}: {quote(value)}" for key, value in members.items() if value or key in _ALWAYS]
        lines.append(" ".join([*words, "from_history: true }" if entry.from_history else "}"]))
    return text.encode("\n".join(lines) + "\n")
