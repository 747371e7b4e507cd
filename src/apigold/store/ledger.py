"""The ledger: numbers that left the schema, and breaks that were accepted. One file for each symbol."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from apigold.errors import ApigoldError
from apigold.files import text
from apigold.store import names
from apigold.store.snapshot import StoredGoldens
from apigold.store.textproto import INTEGER, STRING, Shape, children, parse, quote, scalar

FREE, RESERVED, USED, GONE = "free", "reserved", "used", "gone"
# The element whose states are a symbol's or file's full names, so that one rename chains to the next.
NAME = "name"


class Retired(NamedTuple):
    """`type` is empty for an enum value."""

    number: int
    name: str
    type: str
    from_history: bool = False


class Passage(NamedTuple):
    """An element going from one state to another. With no reason it was not an error, and only links a chain."""

    element: str
    before: str
    after: str
    rule: str
    reason: str
    from_history: bool = False


Entry = Retired | Passage
Ledger = Mapping[str, tuple[Entry, ...]]  # By owner: a full name, or `files/` and an import name.

_HISTORY = {"from_history": re.compile("true")}
_STEP = ("element", "from", "to", "rule")
_GRAMMAR = Shape(
    {
        "path": STRING,
        "retired": Shape({"number": INTEGER, "name": STRING, "type": STRING, **_HISTORY}, ("number", "name")),
        "step": Shape({**dict.fromkeys((*_STEP, "accepted"), STRING), **_HISTORY}, _STEP),
    },
    required=("path",),
    repeated=("retired", "step"),
)
_CONFLICT = re.compile(r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\n(.*?)^>{7}[^\n]*$")


def path_of(owner: str) -> str:
    return names.LEDGER + (owner + names.SUFFIX if owner.startswith(names.FILES) else names.message_path(owner))


def owner_of(path: str) -> str:
    place = path.removeprefix(names.LEDGER)
    return place.removesuffix(names.SUFFIX) if place.startswith(names.FILES) else names.subject_of(place)


def read_ledger(goldens: StoredGoldens, mend_conflicts: bool = False) -> Ledger:
    return {
        owner_of(path): in_order(read_entries(path, goldens.read(path), goldens.label(path), mend_conflicts))
        for path in sorted(goldens.ledger_digests)
    }


def read_entries(path: str, data: bytes, label: str, mend_conflicts: bool = False) -> tuple[Entry, ...]:
    content = text.decode(data)
    if mend_conflicts and _CONFLICT.search(content):
        return union(*(_parsed(path, _CONFLICT.sub(side, content), label) for side in (r"\1", r"\2")))
    return _parsed(path, content, label)


def _parsed(path: str, content: str, label: str) -> tuple[Entry, ...]:
    root = parse(content, label, _GRAMMAR)
    if path_of(scalar(root, "path")) != path:
        raise ApigoldError(f"{label}:1: `path` is {scalar(root, 'path')}, but the file name says {owner_of(path)}")
    if len(root) == 1:
        raise ApigoldError(f"{label}:1: the ledger file has no entry; it looks truncated")
    retired = [
        Retired(int(scalar(node, "number")), scalar(node, "name"), scalar(node, "type"), "from_history" in node)
        for node in children(root, "retired")
    ]
    passages = [
        Passage(*(scalar(node, key) for key in (*_STEP, "accepted")), "from_history" in node)  # type: ignore[arg-type, call-arg]
        for node in children(root, "step")
    ]
    return (*retired, *passages)


def ledger_text(owner: str, entries: Iterable[Entry]) -> bytes:
    """One entry a line, so that keeping both sides of a merge conflict is always right."""
    lines = [f"path: {quote(owner)}"]
    for entry in in_order(entries):
        if isinstance(entry, Retired):
            start, members = f"retired {{ number: {entry.number}", {"name": entry.name, "type": entry.type}
        else:
            start, members = "step {", dict(zip((*_STEP, "accepted"), entry[:5], strict=True))
        spelled = [f"{key}: {quote(value)}" for key, value in members.items() if value or key in _STEP]
        lines.append(" ".join([start, *spelled, *["from_history: true"] * entry.from_history, "}"]))
    return text.encode("\n".join(lines) + "\n")


def in_order(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Sorted by number or element; the entries of each keep their order, with those from history first."""

    def place(entry: Entry) -> tuple[bool, int, str, bool]:
        if isinstance(entry, Retired):
            return False, entry.number, "", not entry.from_history
        number = int(entry.element) if INTEGER.fullmatch(entry.element) else 1 << 40
        return True, number, entry.element, not entry.from_history

    return tuple(sorted(entries, key=place))


def added_since(base: Iterable[Entry], entries: Iterable[Entry]) -> tuple[Entry, ...]:
    left, added = Counter(base), []
    for entry in entries:
        left[entry] -= 1
        if left[entry] < 0:
            added.append(entry)
    return tuple(added)


def added_in(ledger: Ledger, base: Ledger) -> dict[str, tuple[Entry, ...]]:
    return {owner: added for owner, entries in ledger.items() if (added := added_since(base.get(owner, ()), entries))}


def union(first: Iterable[Entry], *others: Iterable[Entry]) -> tuple[Entry, ...]:
    entries = tuple(first)
    for other in others:
        entries += added_since(entries, other)
    return in_order(entries)


def merge(*ledgers: Ledger) -> dict[str, tuple[Entry, ...]]:
    owners = sorted({owner for ledger in ledgers for owner, entries in ledger.items() if entries})
    return {owner: union(*(ledger.get(owner, ()) for ledger in ledgers)) for owner in owners}


def last_retired(entries: Iterable[Entry]) -> dict[int, Retired]:
    return {entry.number: entry for entry in in_order(entries) if isinstance(entry, Retired)}


def last_states(entries: Iterable[Entry]) -> dict[str, str]:
    return {entry.element: entry.after for entry in in_order(entries) if isinstance(entry, Passage)}


def changed_files(ledger: Ledger, stored: Ledger, goldens: StoredGoldens) -> dict[str, bytes | None]:
    """What to write, or with None remove, so that the `stored` ledger becomes `ledger`."""
    contents = {}
    for owner in {*ledger, *stored}:
        entries, path = in_order(ledger.get(owner, ())), path_of(owner)
        if entries != stored.get(owner, ()) or (entries and _CONFLICT.search(text.decode(goldens.read(path)))):
            contents[path] = ledger_text(owner, entries) if entries else None
    return contents
