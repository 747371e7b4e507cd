"""Rules for options, and for whatever differs that no other rule claims."""

import hashlib
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from apigold.rules.change import SAFE, Change, Rule, Step
from apigold.schema.proto_text import option_name
from apigold.store.textproto import Node, child, one_line, without

OPTION_CHANGED = Rule(
    "option-changed",
    "info",
    "An option, built in or custom, is set, changed or removed",
    "apigold cannot know what a custom option means, so it lists the path with its old and new value. Raise the "
    "severity for the symbols where your options matter.",
    "",
    before="message Order { string note = 1; }",
    after="message Order { string note = 1 [deprecated = true]; }",
)
OTHER_CHANGE = Rule(
    "other-change",
    "info",
    "Something else differs: the order of declarations, imports, or another spelling of the same thing",
    "No golden changes without a finding that says why.",
    "",
    before="message Order { int64 total = 1; int64 tax = 2; }",
    after="message Order { int64 tax = 2; int64 total = 1; }",
)

_UNSET = "not set"


class Element(NamedTuple):
    """A declaration in both versions. In the ledger it is `name` in the file of `owner`."""

    symbol: str
    file: str
    owner: str
    name: str
    old: Node
    new: Node


def option_changes(element: Element, explained: Collection[str]) -> Iterator[Change]:
    old, new = (without(child(node, "options"), *explained) for node in (element.old, element.new))
    for path, was, now in differences(old, new):
        step = Step(element.owner, f"{element.name} option {path}".strip(), was, now)
        message = f"{element.symbol}: option {path} was {was}, and is now {now}"
        yield Change(OPTION_CHANGED, element.symbol, element.file, message, SAFE, (step,))


def other_change(element: Element, said: str) -> Change:
    was, now = (hashlib.sha256(ascii(one_line(node)).encode()).hexdigest()[:12] for node in (element.old, element.new))
    step = Step(element.owner, f"{element.name} text".strip(), was, now)
    return Change(OTHER_CHANGE, element.symbol, element.file, f"{element.symbol} {said}", SAFE, (step,))


def differences(old: Node, new: Node) -> list[tuple[str, str, str]]:
    """The path, old value and new value of each difference between two trees."""
    same = [key for key in old if old[key] == new.get(key)]
    old, new = without(old, *same), without(new, *same)
    if old.keys().isdisjoint(new):
        return [(option_name(key), _spelled(old.get(key)), _spelled(new.get(key))) for key in (*old, *new)]
    from deepdiff import DeepDiff

    found = DeepDiff(old, new, view="tree", threshold_to_diff_deeper=0)
    levels = [level for kind in found.values() for level in kind]
    return sorted(
        (_path(level.path(output_format="list"), old, new), _spelled(level.t1), _spelled(level.t2)) for level in levels
    )


def _path(steps: list[str | int], *trees: Any) -> str:
    """A position is given only in a list that has more than one item."""
    path = ""
    for step in steps:
        if isinstance(step, str):
            path += f".{option_name(step)}"
            trees = tuple(tree.get(step, []) for tree in trees if isinstance(tree, dict))
        else:
            path += f"[{step}]" * any(len(tree) > 1 for tree in trees)
            trees = tuple(tree[step] for tree in trees if step < len(tree))
    return path[1:]


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return one_line(value[0]) if len(value) == 1 else f"[{', '.join(map(one_line, value))}]"
    return one_line(value) if isinstance(value, dict | str) else _UNSET
