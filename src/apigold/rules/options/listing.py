"""The rule for options whose meaning apigold does not know."""

from collections.abc import Iterator

from apigold.base.text_tree import scalar
from apigold.compare.change import Change
from apigold.compare.pair import OptionsPair
from apigold.ledger.elements import Holds
from apigold.rules.differences import described
from apigold.rules.rule import Rule

# The harmful changes of these options have rules of their own, so the others need not be brought to anyone's notice.
_FAMILIAR = ("google.", "buf.validate.", "validate.", "gogoproto.", "nanopb", "grpc.gateway.")

OPTION_CHANGED = Rule(
    id="option-changed",
    severity="info",
    summary="An option, built in or custom, is set, changed or removed",
    explanation="apigold cannot know what a custom option means, so it lists the path with its old and new value. "
    "The plain report and the release notes show that too. Name an option in `[options]` if it is a contract.",
    remedy="",
    before="message Order { string note = 1; }",
    after="message Order { string note = 1 [deprecated = true]; }",
)


@OPTION_CHANGED.checks(OptionsPair)
def option_changed(pair: OptionsPair) -> Iterator[Change]:
    for key, text, differences in described(pair.old, pair.new):
        steps = tuple(pair.step(f"option {path}", Holds(was), Holds(now)) for _, path, was, now in differences)
        yield pair.change(f": option {text}", steps=steps, topic=key, kind=_kind_of(key, pair))


def _kind_of(key: str, pair: OptionsPair) -> str | None:
    if key == "deprecated" and scalar(pair.new, key) == "true":
        return "deprecation"
    return "custom-option" if key.startswith("[") and not key[1:].startswith(_FAMILIAR) else None
