"""Comparing a type with the differently named one that replaced it: by the same rules, at any depth."""

from collections import deque
from collections.abc import Iterator

from apigold.ledger import Retired
from apigold.rules.change import BACKWARD, FORWARD, SAFE, Change, Hop, Probe, Step, Verdict
from apigold.rules.context import Context
from apigold.rules.details import field_details
from apigold.rules.enums import ENUM_DEFAULT_CHANGED, enum_changes
from apigold.rules.field_matching import match_fields
from apigold.rules.google_api import FIELD_BEHAVIOR_TIGHTENED, newly_required_fields
from apigold.rules.messages import message_changes
from apigold.rules.numbering import Numbering, Slots
from apigold.schema.index import Schema
from apigold.schema.model import Enum, Field, Message, Type

_Path = tuple[Hop, ...]


def judge_replacement(context: Context, old_type: str, new_type: str, hop: Hop | None) -> Verdict:
    """A worklist, not recursion: types may refer to each other in cycles, and to any depth."""
    pending: deque[tuple[str, str, Hop | None, _Path]] = deque([(old_type, new_type, hop, ())])
    visited: set[tuple[str, str, bool]] = set()
    path: _Path = ()

    def defer(_: Context, old_inner: str, new_inner: str, via: Hop | None) -> Verdict:
        pending.append((old_inner, new_inner, via, path))
        return Verdict()

    inner_context = Context(context.old, context.new, context.renames, {}, defer)
    breaks = SAFE
    probes: list[Probe] = []
    steps: list[Step] = []
    retires: list[tuple[str, Retired]] = []
    reasons: dict[bool, str] = {}  # By whether the wire is intact.
    while pending:
        old_name, new_name, via, outer = pending.popleft()
        key = (old_name, new_name, bool(via and via.new and via.new.required))
        if key in visited:
            continue
        visited.add(key)
        old = _resolved(context.old, old_name, via and via.old)
        new = _resolved(context.new, new_name, via and via.new)
        if old is None or new is None or type(old) is not type(new):
            unknown = f"{old_name if old is None else new_name} is not known, so it cannot be compared"
            return Verdict(breaks | BACKWARD | FORWARD, tuple(probes), unknown)
        path = (*outer, via) if via and isinstance(old, Message) else outer
        numbering = Numbering(
            Slots(old, context.old.extensions(old)),
            Slots(new, context.new.extensions(new)),
            context.ledger.get(old_name, ()),
        )
        changes = list(_changes(numbering, via, inner_context))
        if not new.imported:
            lost = [*numbering.retired.values(), *(retired for change in changes for _, retired in change.retires)]
            retires += [
                (new_name, entry._replace(from_history=False))
                for entry in lost
                if entry.number not in numbering.new.numbers
            ]
        for change in changes:
            found = frozenset(pair for pair in change.breaks if pair[0] != "source")
            if found - breaks:
                probes += [probe._replace(path=path) for probe in change.probes]
                reasons.setdefault(all(level != "wire" for level, _ in found), change.message)
            breaks |= found
            steps += change.steps if found else ()
    reason = reasons[min(reasons)] if reasons else ""
    return Verdict(breaks, tuple(probes), reason, tuple(dict.fromkeys(steps)), tuple(retires))


def _resolved(schema: Schema, name: str, field: Field | None) -> Type | None:
    if field and field.entry and field.type_name == name:
        return field.entry
    return schema.message(name) or schema.enum(name)


def _changes(numbering: Numbering, via: Hop | None, context: Context) -> Iterator[Change]:
    old, new = numbering.old.owner, numbering.new.owner
    if isinstance(old, Message) and isinstance(new, Message):
        match = match_fields(old, new, numbering, context)
        yield from message_changes(match, context)
        if not old.imported and not new.imported:  # The options of an imported type are not known.
            yield from newly_required_fields(match)
            yield from (change for change in field_details(match, ()) if change.rule is FIELD_BEHAVIOR_TIGHTENED)
    elif isinstance(old, Enum) and isinstance(new, Enum):
        changes = enum_changes(old, new, numbering, lambda: [via] if via else [])
        # The field whose type was replaced has its default compared anyway.
        yield from (change for change in changes if change.rule is not ENUM_DEFAULT_CHANGED)
