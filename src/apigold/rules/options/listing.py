"""The rule for options whose meaning apigold does not know."""

from collections.abc import Iterator

from apigold.compare.change import Change
from apigold.compare.pair import OptionsPair
from apigold.ledger.elements import Holds
from apigold.rules.differences import differences
from apigold.rules.rule import Rule

OPTION_CHANGED = Rule(
    id="option-changed",
    severity="info",
    summary="An option, built in or custom, is set, changed or removed",
    explanation="apigold cannot know what a custom option means, so it lists the path with its old and new value. "
    "Raise the severity for the symbols where your options matter.",
    remedy="",
    before="message Order { string note = 1; }",
    after="message Order { string note = 1 [deprecated = true]; }",
)


@OPTION_CHANGED.checks(OptionsPair)
def option_changed(pair: OptionsPair) -> Iterator[Change]:
    for key, path, was, now in differences(pair.old, pair.new):
        steps = (pair.step(f"option {path}", Holds(was), Holds(now)),)
        yield pair.change(f": option {path} was {was}, and is now {now}", steps=steps, topic=key)
