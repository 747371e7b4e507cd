"""Rules for oneofs. What matters to data is which fields exclude each other, not what the oneof is called."""

from collections.abc import Iterator

from apigold.rules.change import BACKWARD, FORWARD, SOURCE, Breaks, Change, Probe, Rule
from apigold.rules.field_matching import FieldMatch
from apigold.schema.model import Field

ONEOF_FIELDS_JOINED = Rule(
    "oneof-fields-joined",
    "error",
    "Fields that could be set together now exclude each other",
    "A stored message that has both loses one in binary, and is rejected as JSON.",
    "Leave existing fields where they are, and put new ones in the oneof.",
    before="message Order { string card = 1; string iban = 2; }",
    after="message Order { oneof payment { string card = 1; string iban = 2; } }",
)
ONEOF_FIELDS_SPLIT = Rule(
    "oneof-fields-split",
    "error",
    "Fields that excluded each other can now be set together",
    "Old readers keep only one of them.",
    "Leave the fields in their oneof, and add a new field outside it.",
    before="message Order { oneof payment { string card = 1; string iban = 2; } }",
    after="message Order { oneof payment { string card = 1; } string iban = 2; }",
)
ONEOF_CHANGED = Rule(
    "oneof-changed",
    "error",
    "A oneof is renamed, or a lone field moves into or out of one",
    "Data is unaffected, but generated code has accessors for each oneof.",
    "Keep the oneof as it was.",
    before="message Order { oneof payment { string card = 1; } }",
    after="message Order { oneof method { string card = 1; } }",
)

_Pair = tuple[Field, Field]


def oneof_changes(match: FieldMatch) -> Iterator[Change]:
    in_new: dict[str, list[_Pair]] = {}
    in_old: dict[str, list[_Pair]] = {}
    for old, new in match.pairs:
        if new.oneof:
            in_new.setdefault(new.oneof, []).append((old, new))
        if old.oneof:
            in_old.setdefault(old.oneof, []).append((old, new))
    name, explained = match.numbering.name, set()
    for oneof, members in in_new.items():
        if two := _from_different_groups(members, side=0):
            message = f"{name}: {two[0][1].name} and {two[1][1].name} now exclude each other, in oneof {oneof}"
            yield _change(ONEOF_FIELDS_JOINED, match, members, message, BACKWARD, two)
            explained |= {new.number for _, new in members}
    for oneof, members in in_old.items():
        if two := _from_different_groups(members, side=1):
            message = f"{name}: {two[0][1].name} and {two[1][1].name} no longer exclude each other, as in oneof {oneof}"
            yield _change(ONEOF_FIELDS_SPLIT, match, members, message, FORWARD, two)
            explained |= {new.number for _, new in members}
    moves: dict[tuple[str | None, str | None], list[_Pair]] = {}
    for old, new in match.pairs:
        if old.oneof != new.oneof and new.number not in explained:
            moves.setdefault((old.oneof, new.oneof), []).append((old, new))
    for (was, now), members in moves.items():
        if was and now:
            message = f"{name}.{now} was named {was}"
        else:
            message = f"{members[0][1].full_name} moved {'into' if now else 'out of'} oneof {now or was}"
        change = _change(ONEOF_CHANGED, match, members, message, SOURCE, [])
        yield change._replace(symbol=f"{name}.{now}") if was and now else change


def _from_different_groups(members: list[_Pair], side: int) -> list[_Pair]:
    first = members[0][side].oneof
    return next(([members[0], pair] for pair in members[1:] if first is None or pair[side].oneof != first), [])


def _change(
    rule: Rule, match: FieldMatch, members: list[_Pair], message: str, breaks: Breaks, two: list[_Pair]
) -> Change:
    moved = [(old, new) for old, new in members if old.oneof != new.oneof]
    kept = (
        f"{new.name} " + (f"in `oneof {old.oneof}`" if old.oneof else "outside any oneof") for old, new in moved[:3]
    )
    return Change(
        rule,
        moved[0][1].full_name,
        match.numbering.file,
        message,
        breaks | SOURCE,
        match.numbering.steps(new.number for _, new in moved),
        f"keep {', '.join(kept)}{', and so on' * (len(moved) > 3)}",
        (Probe(tuple(match.hop(*pair) for pair in two)),) if two else (),
    )
