"""The rule for grpc-gateway's OpenAPI options, from which REST clients are generated."""

from collections.abc import Iterator

from apigold.base.breaks import SOURCE
from apigold.base.full_names import parent_of, simple_name
from apigold.base.text_tree import Node, child, children, quote, scalar, scalars
from apigold.compare.change import Change
from apigold.compare.messages import FieldPair
from apigold.compare.pair import OptionsPair
from apigold.compare.services import MethodPair
from apigold.rules.rule import Rule

_PREFIX = "[grpc.gateway.protoc_gen_openapiv2.options.openapiv2_"
_EXAMPLE = """// file: shop.proto
import "openapiv2.proto";
message Order {}
service Shop {
  rpc Get(Order) returns (Order) {
    option (grpc.gateway.protoc_gen_openapiv2.options.openapiv2_operation).operation_id = "%s";
  }
}
// file: openapiv2.proto
package grpc.gateway.protoc_gen_openapiv2.options; // A stand-in for grpc-gateway's file.
import "google/protobuf/descriptor.proto";
message Operation { string operation_id = 5; }
extend google.protobuf.MethodOptions { Operation openapiv2_operation = 1042; }"""

# What an option decides in a client, by a description: its value in the old and in the new version.
_Effects = dict[str, tuple[str, str]]

OPENAPI_CLIENT_CHANGED = Rule(
    id="openapi-client-changed",
    severity="error",
    summary="An `openapiv2` option changes a name, a parameter or the address in generated REST clients",
    explanation="A client has a method for each `operation_id`, in a class named after the first tag. A service's tag, "
    "`base_path`, `host`, `path_param_name`, a newly required header, and a field's `type` or `format` that was "
    "written out count too. Descriptions, examples and limits do not.",
    remedy='Keep the option as it was. If nobody generates clients from the document, set this rule to `"info"`.',
    before=_EXAMPLE % "GetOrder",
    after=_EXAMPLE % "ReadOrder",
)


@OPENAPI_CLIENT_CHANGED.checks(OptionsPair)
def client_changed(pair: OptionsPair) -> Iterator[Change]:
    old, new = pair.judged
    for key in dict.fromkeys((*old, *new)):
        if key.startswith(_PREFIX):
            effects = _effects(pair, key.removeprefix(_PREFIX).removesuffix("]"), child(old, key), child(new, key))
            for what, (was, now) in effects.items():
                if was != now:
                    before, after = (quote(value) if value else "not set" for value in (was, now))
                    text, fix = f"changes in OpenAPI: {what} was {before}, and is now {after}", f"keep {what} as it was"
                    steps = pair.trait(f"openapi {what}", before, after)
                    yield pair.change(text, SOURCE, fix, steps=steps, explains=(key,))


def _effects(pair: OptionsPair, option: str, old: Node, new: Node) -> _Effects:
    def values(key: str, default: str = "", within: str = "") -> tuple[str, str]:
        was, now = (scalar(child(each, within) if within else each, key) or default for each in (old, new))
        return was, now

    def written_before(*keys: str) -> _Effects:
        """Return the keys that the old version set. Setting one for the first time mostly writes out its default."""
        return {f"its {key}": values(key) for key in keys if key in old}

    if option == "operation" and isinstance(pair.of, MethodPair):
        return _of_operation(pair.of, old, new)
    if option == "field" and isinstance(pair.of, FieldPair):
        in_path = values("path_param_name", pair.of.new.json_name, within="field_configuration")
        return {"its path_param_name": in_path, **written_before("type", "format")}
    if option == "tag":
        return {"its tag": values("name", simple_name(pair.symbol))}
    if option == "swagger":
        was, now = (path.rstrip("/") for path in values("base_path"))
        return {"its base_path": (was, now), **written_before("host")}
    return {}


def _of_operation(method: MethodPair, old: Node, new: Node) -> _Effects:
    service = simple_name(parent_of(method.symbol))
    tag = scalar(child(method.service.old.node, "options", f"{_PREFIX}tag]"), "name") or service

    def names(operation: Node) -> tuple[str, str]:
        operation_id = scalar(operation, "operation_id") or f"{service}_{method.name}"
        return operation_id, next(iter(scalars(operation, "tags")), tag)

    (old_id, old_tag), (new_id, new_tag) = names(old), names(new)
    effects = {"its operation_id": (old_id, new_id), "its first tag": (old_tag, new_tag)}
    newly_required = sorted(_required_headers(new) - _required_headers(old))
    return effects | {f"the header {name}": ("optional", "required") for name in newly_required}


def _required_headers(operation: Node) -> set[str]:
    headers = children(child(operation, "parameters"), "headers")
    return {scalar(header, "name").lower() for header in headers if scalar(header, "required") == "true"}
