"""Every rule that bears on the data of one message."""

from collections.abc import Iterator

from apigold.rules.change import WIRE_BOTH, Change, Rule, Step
from apigold.rules.context import Context
from apigold.rules.field_matching import FieldMatch
from apigold.rules.field_turnover import turnover_changes
from apigold.rules.fields import kept_field_changes
from apigold.rules.oneofs import oneof_changes
from apigold.rules.reserved import extension_range_changes, reservation_changes
from apigold.store.textproto import child, scalar

MESSAGE_SET_CHANGED = Rule(
    "message-set-changed",
    "error",
    "A message starts or stops using the MessageSet wire format",
    "That format frames every extension differently.",
    "Keep the option as it was, and define a new message for the other format.",
    before='syntax = "proto2";\nmessage Extras { option message_set_wire_format = true; extensions 4 to 100; }',
    after='syntax = "proto2";\nmessage Extras { extensions 4 to 100; }',
)


def message_changes(match: FieldMatch, context: Context) -> Iterator[Change]:
    yield from kept_field_changes(match, context)
    yield from turnover_changes(match)
    yield from oneof_changes(match)
    yield from reservation_changes(match.numbering)
    former_extensions = [new.number for old, new in match.pairs if old.is_extension and not new.is_extension]
    yield from extension_range_changes(match.old, match.new, former_extensions)
    option, name = "message_set_wire_format", match.new.full_name
    was, now = (scalar(child(message.node, "options"), option, "false") for message in (match.old, match.new))
    if was != now:
        message, fix = f"{name} had {option} = {was}, and now has {now}", f"keep `option {option} = {was};`"
        yield Change(
            MESSAGE_SET_CHANGED, name, match.new.file.name, message, WIRE_BOTH, (Step(name, option, was, now),), fix
        )
