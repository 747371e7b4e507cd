"""The rule for an HTTP binding that grpc-gateway refuses."""

import re
from collections.abc import Iterator

from apigold.base.breaks import SOURCE
from apigold.base.option_paths import without_options
from apigold.base.text_tree import Node, one_line, scalar
from apigold.compare.change import Change
from apigold.compare.services import AddedMethod, MethodPair
from apigold.ledger.elements import ABSENT, PRESENT
from apigold.rules.options.google.bindings import HTTP, VARIABLE, bindings_in, verb_and_path
from apigold.rules.rule import ADDITION, Rule
from apigold.schema.index import Schema
from apigold.schema.model import Method

_EXAMPLE = 'import "google/api/annotations.proto";\nmessage Order { string id = 1; }\nservice Shop { %s}'

HTTP_BINDING_INVALID = Rule(
    id="http-binding-invalid",
    severity="error",
    summary="An HTTP binding in an existing service names a missing field, lacks its leading `/`, or gives GET a body",
    explanation="grpc-gateway then generates nothing for the whole file, so the service's other routes go too.",
    remedy="Correct the binding.",
    before=_EXAMPLE % "",
    after=_EXAMPLE % 'rpc Get(Order) returns (Order) { option (google.api.http).get = "/v1/orders/{name}"; } ',
    explains=(HTTP, ADDITION),
)


@HTTP_BINDING_INVALID.checks(AddedMethod)
def added_with_fault(pair: AddedMethod) -> Iterator[Change]:
    return _new_faults(pair)


@HTTP_BINDING_INVALID.checks(MethodPair)
def binding_edited(pair: MethodPair) -> Iterator[Change]:
    if pair.old.options.get(HTTP) != pair.new.options.get(HTTP):
        yield from _new_faults(pair)


def _new_faults(pair: AddedMethod | MethodPair) -> Iterator[Change]:
    schemas, known = pair.schemas, bindings_in(pair.old.options) if pair.old else []
    for binding in bindings_in(without_options(pair.new.options, schemas.preferences.options)):
        if binding not in known and (fault := next(_faults(binding, pair.new, schemas.new), None)):
            text = f"has the HTTP binding {one_line(binding)}, which grpc-gateway refuses because {fault}"
            steps = pair.trait(f"http {one_line(binding)}", ABSENT, PRESENT)
            yield pair.change(text, SOURCE, "correct the binding", steps=steps)


def _faults(binding: Node, method: Method, schema: Schema) -> Iterator[str]:
    verb, path = verb_and_path(binding)
    if verb and not path.startswith("/"):
        yield "its path does not begin with /"
    if verb == "GET" and scalar(binding, "body"):
        yield "a GET cannot have a body"
    named = [(method.request, variable[1]) for variable in re.finditer(VARIABLE, path)]
    named += [(method.request, scalar(binding, "body")), (method.response, scalar(binding, "response_body"))]
    for message, field_path in named:
        if field_path not in ("", "*") and _lacks(message, field_path, schema):
            yield f"{message} has no field {field_path}"


def _lacks(message_name: str, field_path: str, schema: Schema) -> bool:
    """Tell whether a path such as `order.id` surely leads to no field. Some gateways accept JSON names too."""
    name, _, rest = field_path.partition(".")
    if (message := schema.message(message_name)) is None:
        return False
    field = message.by_name.get(name) or message.by_json_key.get(name)
    return field is None or bool(rest and (not field.type_name or _lacks(field.type_name, rest, schema)))
