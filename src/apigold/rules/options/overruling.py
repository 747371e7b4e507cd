"""What `[options]` says of an option overrules the built-in families."""

from apigold.base.option_paths import without_options
from apigold.base.text_tree import Node
from apigold.compare.pair import OptionsPair


def judged_options(pair: OptionsPair) -> tuple[Node, Node]:
    """Both versions as a built-in rule sees them: without what the project has spoken for."""
    overruled = pair.schemas.preferences.options
    return without_options(pair.old, overruled), without_options(pair.new, overruled)
