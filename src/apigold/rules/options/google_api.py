"""Rules for the annotations of Google-style APIs."""

from collections.abc import Iterator

from apigold.base.breaks import JSON, SOURCE, WIRE
from apigold.base.text_tree import Node, children, one_line, quote, scalar, scalars, without
from apigold.compare.change import Change
from apigold.compare.messages import AddedField
from apigold.compare.pair import OptionsPair
from apigold.ledger.elements import ABSENT, PRESENT, Trait
from apigold.ledger.entries import Step
from apigold.rules.rule import ADDITION, Rule

_BEHAVIOR, _HTTP, _SIGNATURE = "[google.api.field_behavior]", "[google.api.http]", "[google.api.method_signature]"
_RESOURCES = ("[google.api.resource]", "[google.api.resource_definition]")

_FIELD = 'import "google/api/field_behavior.proto";\nmessage Order { string id = 1%s; }'
_RPC = (
    'import "google/api/%s.proto";\nmessage Order { string id = 1; }\n'
    "service Shop { rpc Get(Order) returns (Order) { %s} }"
)
_RESOURCE = (
    'import "google/api/resource.proto";\n'
    'message Order { option (google.api.resource) = { type: "shop/Order" pattern: "%s" }; }'
)

FIELD_BEHAVIOR_TIGHTENED = Rule(
    id="field-behavior-tightened",
    severity="error",
    summary="A field becomes `REQUIRED` or `IMMUTABLE`, or a `REQUIRED` field is added to an existing message",
    explanation="The server starts to refuse calls that deployed clients make.",
    remedy="Keep the field optional, and have the server choose a value when it is missing.",
    before=_FIELD % "",
    after=_FIELD % " [(google.api.field_behavior) = REQUIRED]",
    about_calls=True,
    explains=(_BEHAVIOR, ADDITION),
)


@FIELD_BEHAVIOR_TIGHTENED.checks(OptionsPair)
def behavior_added(pair: OptionsPair) -> Iterator[Change]:
    for behavior in ("REQUIRED", "IMMUTABLE"):
        if behavior in scalars(pair.new, _BEHAVIOR) and behavior not in scalars(pair.old, _BEHAVIOR):
            fix = f"remove `(google.api.field_behavior) = {behavior}`"
            yield pair.change(f"is now {behavior}", WIRE, fix, steps=(pair.step(behavior, ABSENT, PRESENT),))


@FIELD_BEHAVIOR_TIGHTENED.checks(AddedField)
def required_field_added(pair: AddedField) -> Iterator[Change]:
    if "REQUIRED" in scalars(pair.new.options, _BEHAVIOR) and not pair.message.is_imported:
        steps = (Step(pair.message.symbol, Trait(f"{pair.new.number} REQUIRED"), ABSENT, PRESENT),)
        yield pair.change("is new and REQUIRED", WIRE, "remove `(google.api.field_behavior) = REQUIRED`", steps=steps)


HTTP_BINDING_REMOVED = Rule(
    id="http-binding-removed",
    severity="error",
    summary="An RPC's `google.api.http` binding is removed or changed",
    explanation="Deployed REST clients still use that verb, path and body.",
    remedy="Keep the old binding among `additional_bindings`.",
    before=_RPC % ("annotations", 'option (google.api.http) = { get: "/v1/orders/{id}" }; '),
    after=_RPC % ("annotations", 'option (google.api.http) = { get: "/v1/order/{id}" }; '),
    about_calls=True,
    explains=(_HTTP,),
)


@HTTP_BINDING_REMOVED.checks(OptionsPair)
def binding_removed(pair: OptionsPair) -> Iterator[Change]:
    kept = [_meaning(binding) for binding in _bindings(pair.new)]
    for binding in _bindings(pair.old):
        if _meaning(binding) not in kept:
            text = one_line(binding)
            fix = f"keep `additional_bindings {text}`" if kept else f"keep `option (google.api.http) = {text};`"
            steps = (pair.step(f"http {text}", PRESENT, ABSENT),)
            yield pair.change(f"lost its HTTP binding {text}", JSON, fix, steps=steps)


RESOURCE_PATTERN_REMOVED = Rule(
    id="resource-pattern-removed",
    severity="error",
    summary="A `google.api.resource` loses a pattern",
    explanation="Client libraries generate a name helper for each pattern.",
    remedy="Keep the pattern, and add new ones after it.",
    before=_RESOURCE % "orders/{order}",
    after=_RESOURCE % "shops/{shop}/orders/{order}",
    explains=_RESOURCES,
)


@RESOURCE_PATTERN_REMOVED.checks(OptionsPair)
def pattern_removed(pair: OptionsPair) -> Iterator[Change]:
    for resource, pattern in sorted(_patterns(pair.old) - _patterns(pair.new)):
        said, fix = f"lost the pattern {quote(pattern)} of {resource}", f"keep `pattern: {quote(pattern)}`"
        yield pair.change(said, SOURCE, fix, steps=(pair.step(f"pattern {pattern}", PRESENT, ABSENT),))


METHOD_SIGNATURE_REMOVED = Rule(
    id="method-signature-removed",
    severity="error",
    summary="An RPC loses a `google.api.method_signature`",
    explanation="Client libraries generate an overload for each signature.",
    remedy="Keep the signature, and add new ones after it.",
    before=_RPC % ("client", 'option (google.api.method_signature) = "id"; '),
    after=_RPC % ("client", ""),
    explains=(_SIGNATURE,),
)


@METHOD_SIGNATURE_REMOVED.checks(OptionsPair)
def signature_removed(pair: OptionsPair) -> Iterator[Change]:
    for lost in sorted(_signatures(pair.old) - _signatures(pair.new)):
        said, fix = f"lost the signature {quote(lost)}", f"keep `option (google.api.method_signature) = {quote(lost)};`"
        yield pair.change(said, SOURCE, fix, steps=(pair.step(f"signature {lost}", PRESENT, ABSENT),))


def _bindings(options: Node) -> list[Node]:
    rules = [rule for main in children(options, _HTTP) for rule in (main, *children(main, "additional_bindings"))]
    return [without(rule, "additional_bindings", "selector") for rule in rules]


def _meaning(binding: Node) -> str:
    """In a path, `{name}` is short for `{name=*}`."""
    return one_line(dict(sorted(binding.items()))).replace("=*}", "}")


def _patterns(options: Node) -> set[tuple[str, str]]:
    resources = [resource for key in _RESOURCES for resource in children(options, key)]
    return {(scalar(resource, "type"), pattern) for resource in resources for pattern in scalars(resource, "pattern")}


def _signatures(options: Node) -> set[str]:
    return {signature.replace(" ", "") for signature in scalars(options, _SIGNATURE)}
