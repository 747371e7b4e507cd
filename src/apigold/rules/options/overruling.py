"""Lets the config's `[options]` table overrule the built-in rules for an option."""

from apigold.base.option_paths import without_options
from apigold.base.text_tree import Node
from apigold.compare.pair import OptionsPair


def judged_options(pair: OptionsPair) -> tuple[Node, Node]:
    """Return the old and new options for the built-in rules to check, without those that `[options]` names."""
    overruled = pair.schemas.preferences.options
    return without_options(pair.old, overruled), without_options(pair.new, overruled)
