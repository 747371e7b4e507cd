"""Rules for an enum as a whole: whether it is open, and what an unset field reads as."""

from collections.abc import Callable, Iterator
from functools import cache

from apigold.rules.change import BACKWARD, FORWARD, SOURCE, Change, Hop, Probe, Rule, Step
from apigold.rules.enum_values import value_changes
from apigold.rules.numbering import Numbering
from apigold.rules.reserved import reservation_changes
from apigold.schema.model import Enum

ENUM_OPENNESS_CHANGED = Rule(
    "enum-openness-changed",
    "error",
    "An open enum becomes closed, or a closed one open",
    "A closed enum reads a number that it does not declare as unset. proto2 enums are closed and proto3 enums open.",
    "Keep the old behaviour; in editions, `features.enum_type` sets it.",
    before="enum State { NEW = 0; }\nmessage Order { optional State state = 1; }",
    after='syntax = "proto2";\nenum State { NEW = 0; }\nmessage Order { optional State state = 1; }',
)
ENUM_DEFAULT_CHANGED = Rule(
    "enum-default-changed",
    "error",
    "Another value is declared first in an enum, and so becomes the default",
    "A field with no default of its own reads as the first declared value, so unset fields change their meaning.",
    "Declare the old first value first.",
    before='syntax = "proto2";\nenum State { NEW = 1; PAID = 2; }\nmessage Order { optional State state = 1; }',
    after='syntax = "proto2";\nenum State { PAID = 2; NEW = 1; }\nmessage Order { optional State state = 1; }',
)


def enum_changes(old: Enum, new: Enum, numbering: Numbering, find_users: Callable[[], list[Hop]]) -> Iterator[Change]:
    """`find_users` gives the fields that have this enum in both versions; it can be slow."""
    users, name = cache(find_users), new.full_name
    yield from value_changes(old, new, numbering, users)
    yield from reservation_changes(numbering)
    if old.closed != new.closed:
        was, now = ("closed", "open") if old.closed else ("open", "closed")
        yield Change(
            ENUM_OPENNESS_CHANGED,
            name,
            new.file.name,
            f"{name} was {was}, and is now {now}",
            (BACKWARD if new.closed else FORWARD) | SOURCE,
            (Step(name, "openness", was, now),),
            f"keep it {was} with `option features.enum_type = {was.upper()};`"
            + " (needs editions)" * new.file.syntax.startswith("proto"),
            tuple(Probe((hop,)) for hop in users()[:3]),
        )
    first_was, first = old.values[0], new.values[0]
    if first_was.number != first.number and first_was.name != first.name:
        relying = [hop for hop in users() if _relies_on_first_value(hop)]
        if relying and (user := relying[0].new):
            yield Change(
                ENUM_DEFAULT_CHANGED,
                name,
                new.file.name,
                f"{name} started with {first_was.name} and now with {first.name}, the default of {user.full_name}"
                + f" and {len(relying) - 1} more" * (len(relying) > 1),
                BACKWARD | FORWARD,
                (Step(name, "first value", str(first_was.number), str(first.number)),),
                f"declare `{first_was.name} = {first_was.number};` first",
                (Probe((relying[0],)),),
            )


def _relies_on_first_value(hop: Hop) -> bool:
    fields = [field for field in (hop.old, hop.new) if field]
    return all(field.default is None and not field.repeated and not field.required for field in fields)
