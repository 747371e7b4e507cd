"""Rules for oneofs. Data depends on which fields exclude each other, while only generated code uses a oneof's name."""

from collections.abc import Iterator

from apigold.base.breaks import BACKWARD, FORWARD, SOURCE, Breaks
from apigold.base.collecting import by_key
from apigold.base.record import Record
from apigold.compare.change import Change, Probe
from apigold.compare.compatibility import loses_zero
from apigold.compare.edit_links import NO_LINKS, FactKind
from apigold.compare.messages import FieldPair, MessagePair
from apigold.rules.grouping import listed
from apigold.rules.rule import DECLARATION, DamageKind, Rule

ONEOF_FIELDS_JOINED = Rule(
    id="oneof-fields-joined",
    severity="error",
    summary="Fields that could be set together now exclude each other",
    explanation="A stored message that has both loses one in binary, and is rejected as JSON.",
    remedy="Leave existing fields where they are, and put new ones in the oneof.",
    before="message Order { string card = 1; string iban = 2; }",
    after="message Order { oneof payment { string card = 1; string iban = 2; } }",
    explains=DECLARATION,
    damage=(DamageKind.ONEOF,),
    generated_code="modelled",
    affects_whole_message=True,
)


@ONEOF_FIELDS_JOINED.checks(MessagePair)
def fields_joined(pair: MessagePair) -> Iterator[Change]:
    for group in _regroupings(pair, "new"):
        yield group.change("now exclude each other, in", BACKWARD)


ONEOF_FIELDS_SPLIT = Rule(
    id="oneof-fields-split",
    severity="error",
    summary="Fields that excluded each other can now be set together",
    explanation="Old readers keep only one of them.",
    remedy="Leave the fields in their oneof, and add a new field outside it.",
    before="message Order { oneof payment { string card = 1; string iban = 2; } }",
    after="message Order { oneof payment { string card = 1; } string iban = 2; }",
    explains=DECLARATION,
    generated_code="modelled",
    affects_whole_message=True,
)


@ONEOF_FIELDS_SPLIT.checks(MessagePair)
def fields_split(pair: MessagePair) -> Iterator[Change]:
    for group in _regroupings(pair, "old"):
        yield group.change("no longer exclude each other, as in", FORWARD)


ONEOF_CHANGED = Rule(
    id="oneof-changed",
    severity="error",
    summary="A oneof is renamed, or a lone field moves into or out of one",
    explanation="Generated code has accessors for each oneof. Data is unaffected, unless a field with implicit "
    "presence enters a oneof that has other members: its zeros were never written, so old messages that held one are "
    "read with no member set.",
    remedy="Keep the oneof as it was.",
    before="message Order { oneof payment { string card = 1; } }",
    after="message Order { oneof method { string card = 1; } }",
    explains=DECLARATION,
    damage=(DamageKind.ZERO,),
    generated_code="modelled",
    affects_whole_message=True,
)


@ONEOF_CHANGED.checks(MessagePair)
def oneof_changed(pair: MessagePair) -> Iterator[Change]:
    regrouped = {field for side in ("old", "new") for group in _regroupings(pair, side) for field in group.members}
    moved = (field for field in pair.fields if field.old.oneof != field.new.oneof and field not in regrouped)
    for (was, now), members in by_key(((field.old.oneof, field.new.oneof), field) for field in moved).items():
        if loses_zero(members[0].old, members[0].new, pair.new):
            message = f"{members[0].symbol} moved into oneof {now}, where a stored zero is read as no member set"
            yield _change(members, message, BACKWARD, probes=members[0].probes())
        elif was and now:
            symbol = f"{pair.symbol}.{now}"
            yield _change(members, f"{symbol} was named {was}", SOURCE, symbol=symbol)
        else:
            where = f"into oneof {now}" if now else f"out of oneof {was}"
            yield _change(members, f"{members[0].symbol} moved {where}", SOURCE)


ONEOF_REMOVED = Rule(
    id="oneof-removed",
    severity="warning",
    summary="A oneof is removed together with all of its fields",
    explanation="Generated code loses the oneof's accessors. The removal of each field is judged by its own rule, so "
    "this rule matters to a project that lets fields go but keeps its oneofs.",
    remedy="Keep the oneof, with at least one field in it.",
    before="message Order { oneof payment { string card = 1 [deprecated = true]; } }",
    after='message Order { reserved 1; reserved "card"; }',
    release_note="was removed",
)


@ONEOF_REMOVED.checks(MessagePair)
def oneof_removed(pair: MessagePair) -> Iterator[Change]:
    # If a field of the oneof is left, `oneof-changed` or a rule for regrouping reports what became of it.
    remaining = {field.oneof for field in pair.new.fields} | {field.old.oneof for field in pair.fields}
    for oneof in (name for name in pair.old.oneofs if name not in remaining):
        # The steps are those of the fields, so that accepting their removal accepts the oneof's too.
        steps = pair.numbering.steps(field.number for field in pair.old.oneofs[oneof])
        links = NO_LINKS.following((FactKind.ONEOF_SHRUNK, pair.scope, oneof))
        text, fix = "(a oneof) was removed", f"keep `oneof {oneof}`, with at least one field in it"
        yield pair.change(text, SOURCE, fix, symbol=f"{pair.symbol}.{oneof}", steps=steps, links=links)


class _Regrouping(Record):
    """A oneof of one version, with an `example` of two of its fields that do not share a oneof in the other version."""

    oneof: str
    members: list[FieldPair]
    example: tuple[FieldPair, FieldPair]

    def change(self, words: str, breaks: Breaks) -> Change:
        first, second = self.example
        message = f"{first.scope}: {first.new.name} and {second.new.name} {words} oneof {self.oneof}"
        return _change(self.members, message, breaks, (Probe((first.versions, second.versions)),))


def _regroupings(pair: MessagePair, side: str) -> Iterator[_Regrouping]:
    def oneofs(field: FieldPair) -> tuple[str | None, str | None]:
        """Return the field's oneof in this version, and then in the other."""
        return (field.old.oneof, field.new.oneof) if side == "old" else (field.new.oneof, field.old.oneof)

    for oneof, (first, *rest) in by_key((name, field) for field in pair.fields if (name := oneofs(field)[0])).items():
        if apart := next((field for field in rest if not oneofs(field)[1] or oneofs(field) != oneofs(first)), None):
            yield _Regrouping(oneof, [first, *rest], (first, apart))


def _change(
    members: list[FieldPair], message: str, breaks: Breaks, probes: tuple[Probe, ...] = (), symbol: str = ""
) -> Change:
    pair, moved = members[0].message, [field for field in members if field.old.oneof != field.new.oneof]
    places = [
        f"{field.new.name} in `oneof {field.old.oneof}`" if field.old.oneof else f"{field.new.name} outside any oneof"
        for field in moved
    ]
    steps = pair.numbering.steps(field.new.number for field in moved)
    fix, symbol = f"keep {listed(places)}", symbol or moved[0].symbol
    return pair.change("", breaks | SOURCE, fix, symbol=symbol, message=message, steps=steps, probes=probes)
