"""Reads an RPC's `google.api.http` bindings."""

from apigold.base.text_tree import Node, child, children, scalar, without

HTTP = "[google.api.http]"
VERBS = ("get", "put", "post", "delete", "patch")
# This matches a variable in a path, such as `{id}` or `{name=orders/*}`. Its groups are the field and the pattern.
VARIABLE = r"\{([^={}]*+)(?:=([^{}]*+))?\}"


def bindings_in(options: Node) -> list[Node]:
    """Return an RPC's main HTTP binding and its additional ones, as a flat list."""
    rules = [rule for main in children(options, HTTP) for rule in (main, *children(main, "additional_bindings"))]
    return [without(rule, "additional_bindings", "selector") for rule in rules]


def verb_and_path(binding: Node) -> tuple[str, str]:
    for verb in VERBS:
        if verb in binding:
            return verb.upper(), scalar(binding, verb)
    custom = child(binding, "custom")
    return scalar(custom, "kind").upper(), scalar(custom, "path")
