"""The rule for the struct tags that name a field's key in stored data."""

import re
from collections.abc import Collection, Iterator

from apigold.base.breaks import JSON
from apigold.base.collecting import by_key
from apigold.base.option_paths import without_options
from apigold.base.text_tree import Node, quote
from apigold.compare.change import Change
from apigold.compare.messages import FieldPair, MessagePair
from apigold.compare.pair import OptionsPair
from apigold.ledger.elements import ABSENT, PRESENT
from apigold.rules.options.generators.gogoproto.options import (
    EXAMPLE,
    field_effects,
    has_options,
    option_of,
)
from apigold.rules.rule import Rule
from apigold.schema.model import Field, Message

# These struct tags name a field's key in stored data.
GO_ENCODING_TAGS = ("json", "yaml", "toml", "xml", "bson", "db", "mapstructure", "msgpack", "cbor")

GOGOPROTO_TAG_CHANGED = Rule(
    id="gogoproto-tag-changed",
    severity="error",
    summary="`(gogoproto.jsontag)` or `(gogoproto.moretags)` gives a field another key",
    explanation="Go's `encoding/json`, and whatever reads another tag such as `yaml`, no longer finds the old key. "
    "If two fields come to share a key, `encoding/json` drops both. `omitempty` does not count.",
    remedy="Keep the tag as it was.",
    before=EXAMPLE % ("jsontag", "order_id"),
    after=EXAMPLE % ("jsontag", "id"),
    about_calls=True,
    explains=("[gogoproto.jsontag]", "[gogoproto.moretags]"),
)


@GOGOPROTO_TAG_CHANGED.checks(OptionsPair)
def tag_changed(pair: OptionsPair) -> Iterator[Change]:
    if isinstance(pair.of, FieldPair) and has_options(pair.old, pair.new):
        old, new = pair.judged
        before, after = _tags(pair.of.old, old), _tags(pair.of.new, new)
        if "yaml" in after and any("yaml" in _tags(each, each.options) for each in pair.of.message.old.fields):
            # The message is stored as YAML, in which a field without a tag has its Go name in lower case.
            before.setdefault("yaml", field_effects(pair.of.old, old)["customname"].lower())
        for tag, was in before.items():
            if after.get(tag) != was:
                now = quote(after[tag]) if tag in after else "none"
                text, fix = f"had the {tag} tag {quote(was)}, and now has {now}", f"restore the {tag} tag {quote(was)}"
                yield pair.change(text, JSON, fix, steps=pair.trait(f"tag {tag}", quote(was), now))


@GOGOPROTO_TAG_CHANGED.checks(MessagePair)
def keys_meet(pair: MessagePair) -> Iterator[Change]:
    if pair.is_shape_only or not has_options(*(field.options for field in pair.new.fields)):
        return
    before, after = (by_key(_keys(each, pair.schemas.preferences.options)) for each in (pair.old, pair.new))
    for (tag, key), names in after.items():
        if key and len(names) > max(1, len(before.get((tag, key), ()))):
            text, fix = f"gives {' and '.join(names)} the same {tag} key, {quote(key)}", "give each its own key"
            yield pair.change(text, JSON, fix, steps=pair.trait(f"tag clash {tag} {key}", ABSENT, PRESENT))


def _keys(message: Message, overruled: Collection[str]) -> Iterator[tuple[tuple[str, str], str]]:
    """Yield each tag and key in the message's struct, with the field's name. A oneof's fields lie outside it."""
    for field in message.fields:
        for tag, text in () if field.oneof else _tags(field, without_options(field.options, overruled)).items():
            yield (tag, text.partition(",")[0]), field.name


def _tags(field: Field, options: Node) -> dict[str, str]:
    """Return the field's struct tags, without flags such as `omitempty`, which only affect empty values."""
    tags = {"json": option_of(options, "jsontag", field.name)}
    tags |= dict(re.findall(r'\b(\w++):"([^"]*)"', option_of(options, "moretags")))
    keys = {}
    for tag, text in tags.items():
        key, *flags = text.split(",")
        if tag == "json" and not key:
            key = field_effects(field, options)["customname"]
        if tag in GO_ENCODING_TAGS and key != "-":  # A field that was never written has no key to lose.
            keys[tag] = ",".join([key, *sorted(set(flags) - {"omitempty", "omitzero"})])
    return keys
