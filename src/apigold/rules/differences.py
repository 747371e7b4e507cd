"""Where two trees of text format differ, for the findings that only list what changed."""

from typing import Any, NamedTuple

from apigold.base.text_tree import Node, one_line
from apigold.schema.proto_text import option_name

_UNSET = "not set"


class Difference(NamedTuple):
    """`key` is the outermost key of the path."""

    key: str
    path: str
    old: str
    new: str


def differences(old: Node, new: Node) -> list[Difference]:
    found = []
    for key in dict.fromkeys([*old, *new]):
        if key not in old or key not in new:
            found.append(Difference(key, option_name(key), _spelled(old.get(key)), _spelled(new.get(key))))
        elif old[key] != new[key]:
            found += _inner_differences(key, {key: old[key]}, {key: new[key]})
    return found


def _inner_differences(key: str, old: Node, new: Node) -> list[Difference]:
    from deepdiff import DeepDiff

    found = DeepDiff(old, new, view="tree", threshold_to_diff_deeper=0)
    return sorted(
        Difference(key, _path(level.path(output_format="list"), old, new), _spelled(level.t1), _spelled(level.t2))
        for levels in found.values()
        for level in levels
    )


def _path(steps: list[str | int], *trees: Any) -> str:
    """A position is given only in a list that has more than one item."""
    path = ""
    for step in steps:
        if isinstance(step, str):
            path += f".{option_name(step)}"
            trees = tuple(tree.get(step, []) for tree in trees if isinstance(tree, dict))
        else:
            if any(len(tree) > 1 for tree in trees):
                path += f"[{step}]"
            trees = tuple(tree[step] for tree in trees if step < len(tree))
    return path[1:]


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return one_line(value[0]) if len(value) == 1 else f"[{', '.join(map(one_line, value))}]"
    return one_line(value) if isinstance(value, dict | str) else _UNSET
