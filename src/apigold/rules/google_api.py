"""Rules for the annotations of Google-style APIs."""

from collections.abc import Iterator

from apigold.ledger import GONE, USED
from apigold.rules.change import JSON, SOURCE, WIRE, Breaks, Change, Rule, Step
from apigold.rules.field_matching import FieldMatch
from apigold.rules.options import Element
from apigold.store.textproto import Node, child, children, one_line, quote, scalar, scalars, without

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
    "field-behavior-tightened",
    "error",
    "A field becomes `REQUIRED` or `IMMUTABLE`, or a `REQUIRED` field is added to an existing message",
    "The server starts to refuse calls that deployed clients make.",
    "Keep the field optional, and have the server choose a value when it is missing.",
    before=_FIELD % "",
    after=_FIELD % " [(google.api.field_behavior) = REQUIRED]",
    about_calls=True,
)
HTTP_BINDING_REMOVED = Rule(
    "http-binding-removed",
    "error",
    "An RPC's `google.api.http` binding is removed or changed",
    "Deployed REST clients still use that verb, path and body.",
    "Keep the old binding among `additional_bindings`.",
    before=_RPC % ("annotations", 'option (google.api.http) = { get: "/v1/orders/{id}" }; '),
    after=_RPC % ("annotations", 'option (google.api.http) = { get: "/v1/order/{id}" }; '),
    about_calls=True,
)
RESOURCE_PATTERN_REMOVED = Rule(
    "resource-pattern-removed",
    "error",
    "A `google.api.resource` loses a pattern",
    "Client libraries generate a name helper for each pattern.",
    "Keep the pattern, and add new ones after it.",
    before=_RESOURCE % "orders/{order}",
    after=_RESOURCE % "shops/{shop}/orders/{order}",
)
METHOD_SIGNATURE_REMOVED = Rule(
    "method-signature-removed",
    "error",
    "An RPC loses a `google.api.method_signature`",
    "Client libraries generate an overload for each signature.",
    "Keep the signature, and add new ones after it.",
    before=_RPC % ("client", 'option (google.api.method_signature) = "id"; '),
    after=_RPC % ("client", ""),
)

# The options that each rule's findings account for.
EXPLAINS = {
    FIELD_BEHAVIOR_TIGHTENED: (_BEHAVIOR,),
    HTTP_BINDING_REMOVED: (_HTTP,),
    RESOURCE_PATTERN_REMOVED: _RESOURCES,
    METHOD_SIGNATURE_REMOVED: (_SIGNATURE,),
}


def annotation_changes(element: Element) -> Iterator[Change]:
    old, new, name = child(element.old, "options"), child(element.new, "options"), element.symbol

    def change(rule: Rule, said: str, breaks: Breaks, fix: str, what: str, gained: bool = False) -> Change:
        step = Step(element.owner, f"{element.name} {what}".strip(), *((GONE, USED) if gained else (USED, GONE)))
        return Change(rule, name, element.file, f"{name} {said}", breaks, (step,), fix)

    for behavior in ("REQUIRED", "IMMUTABLE"):
        if behavior in scalars(new, _BEHAVIOR) and behavior not in scalars(old, _BEHAVIOR):
            fix = f"remove `(google.api.field_behavior) = {behavior}`"
            yield change(FIELD_BEHAVIOR_TIGHTENED, f"is now {behavior}", WIRE, fix, behavior, gained=True)
    kept = [_meaning(binding) for binding in _bindings(new)]
    for binding in _bindings(old):
        if _meaning(binding) not in kept:
            text = one_line(binding)
            fix = f"keep `additional_bindings {text}`" if kept else f"keep `option (google.api.http) = {text};`"
            yield change(HTTP_BINDING_REMOVED, f"lost its HTTP binding {text}", JSON, fix, f"http {text}")
    for resource, pattern in sorted(_patterns(old) - _patterns(new)):
        said, fix = f"lost the pattern {quote(pattern)} of {resource}", f"keep `pattern: {quote(pattern)}`"
        yield change(RESOURCE_PATTERN_REMOVED, said, SOURCE, fix, f"pattern {pattern}")
    for lost in sorted(_signatures(old) - _signatures(new)):
        said, fix = f"lost the signature {quote(lost)}", f"keep `option (google.api.method_signature) = {quote(lost)};`"
        yield change(METHOD_SIGNATURE_REMOVED, said, SOURCE, fix, f"signature {lost}")


def newly_required_fields(match: FieldMatch) -> Iterator[Change]:
    for field in match.added:
        if "REQUIRED" in scalars(child(field.node, "options"), _BEHAVIOR):
            name, step = field.full_name, Step(match.numbering.name, f"{field.number} REQUIRED", GONE, USED)
            message, fix = f"{name} is new and REQUIRED", "remove `(google.api.field_behavior) = REQUIRED`"
            yield Change(FIELD_BEHAVIOR_TIGHTENED, name, field.file.name, message, WIRE, (step,), fix)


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
