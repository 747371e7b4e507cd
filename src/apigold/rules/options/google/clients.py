"""Rules for the options that shape Google's client libraries: signatures, hosts, scopes and long-running operations."""

from collections.abc import Iterator

from apigold.base.breaks import SOURCE, WIRE
from apigold.base.text_tree import Node, child, quote, scalar, scalars
from apigold.compare.change import Change
from apigold.compare.edit_links import NO_LINKS, words_replaced
from apigold.compare.pair import OptionsPair
from apigold.compare.services import MethodPair
from apigold.ledger.elements import ABSENT, PRESENT
from apigold.rules.rule import Rule
from apigold.schema.model import OPERATION, Service, operation_types

_SIGNATURE, _HOST, _SCOPES = "[google.api.method_signature]", "[google.api.default_host]", "[google.api.oauth_scopes]"
_RPC = (
    'import "google/api/client.proto";\nmessage Order { string id = 1; }\n'
    "service Shop { rpc Get(Order) returns (Order) { %s} }"
)
_SIGNATURES = 'option (google.api.method_signature) = "%s"; option (google.api.method_signature) = "%s"; '
_SERVICE = 'import "google/api/client.proto";\nservice Shop { option (google.api.%s) = "%s"; }'
_OPERATION = """// file: shop.proto
import "operations.proto";
message Order {}
message Archive {}
service Shop {
  rpc Export(Order) returns (google.longrunning.Operation) {
    option (google.longrunning.operation_info).response_type = "%s";
  }
}
// file: operations.proto
package google.longrunning; // A stand-in for Google's file.
import "google/protobuf/descriptor.proto";
message Operation {}
message OperationInfo { string response_type = 1; }
extend google.protobuf.MethodOptions { OperationInfo operation_info = 1049; }"""

METHOD_SIGNATURE_REMOVED = Rule(
    id="method-signature-removed",
    severity="error",
    summary="An RPC loses a `google.api.method_signature`",
    explanation="Client libraries generate an overload for each signature.",
    remedy="Keep the signature, and add new ones after it.",
    before=_RPC % ('option (google.api.method_signature) = "id"; '),
    after=_RPC % (""),
    explains=(_SIGNATURE,),
)


@METHOD_SIGNATURE_REMOVED.checks(OptionsPair)
def signature_removed(pair: OptionsPair) -> Iterator[Change]:
    old, new = map(_signatures, pair.judged)
    for lost in sorted(set(old) - set(new)):
        text = f"lost the signature {quote(lost)}"
        fix = f"restore `option (google.api.method_signature) = {quote(lost)};`"
        yield pair.change(text, SOURCE, fix, steps=pair.trait(f"signature {lost}", PRESENT, ABSENT))


METHOD_SIGNATURES_REORDERED = Rule(
    id="method-signatures-reordered",
    severity="error",
    summary="An RPC's signatures are in another order, or a new one is not at the end",
    explanation="Where overloads would conflict, or a language has none, only the earlier signature is generated.",
    remedy="Keep the old signatures in their order, and add new ones after them.",
    before=_RPC % (_SIGNATURES % ("id", "")),
    after=_RPC % (_SIGNATURES % ("", "id")),
    explains=(_SIGNATURE,),
)


@METHOD_SIGNATURES_REORDERED.checks(OptionsPair)
def signatures_reordered(pair: OptionsPair) -> Iterator[Change]:
    old, new = map(_signatures, pair.judged)
    if set(old) <= set(new) and new[: len(old)] != old:
        was, now = (", ".join(map(quote, signatures)) for signatures in (old, new))
        steps = pair.trait("signatures", was, now)
        yield pair.change(f"had the signatures {was}, and now has {now}", SOURCE, f"keep {was} first", steps=steps)


DEFAULT_HOST_CHANGED = Rule(
    id="default-host-changed",
    severity="error",
    summary="A service's `google.api.default_host` is changed or removed",
    explanation="Deployed clients have the old host built in.",
    remedy="Keep the host; or keep serving on the old one, and accept the change.",
    before=_SERVICE % ("default_host", "shop.example.com"),
    after=_SERVICE % ("default_host", "orders.example.com"),
    about_calls=True,
    explains=(_HOST,),
)


@DEFAULT_HOST_CHANGED.checks(OptionsPair)
def host_changed(pair: OptionsPair) -> Iterator[Change]:
    was, now = map(_host, pair.judged)
    if was and was != now:
        now, fix = now or "none", f"restore `option (google.api.default_host) = {quote(was)};`"
        steps = pair.trait("host", was, now)
        links = NO_LINKS.sharing(words_replaced(_HOST, was, now), "likewise for {}", pair.symbol)
        yield pair.change(f"had the default host {was}, and now has {now}", WIRE, fix, steps=steps, links=links)


OAUTH_SCOPE_REMOVED = Rule(
    id="oauth-scope-removed",
    severity="error",
    summary="A service's `google.api.oauth_scopes` lose a scope",
    explanation="A call whose token has only that scope is refused.",
    remedy="Keep the scope.",
    before=_SERVICE % ("oauth_scopes", "https://example.com/orders,https://example.com/orders.read"),
    after=_SERVICE % ("oauth_scopes", "https://example.com/orders"),
    about_calls=True,
    explains=(_SCOPES,),
)


@OAUTH_SCOPE_REMOVED.checks(OptionsPair)
def scope_removed(pair: OptionsPair) -> Iterator[Change]:
    old, new = (set(scalar(options, _SCOPES).replace(",", " ").split()) for options in pair.judged)
    for scope in sorted(old - new):
        steps = pair.trait(f"scope {scope}", PRESENT, ABSENT)
        links = NO_LINKS.sharing((_SCOPES, scope), "likewise for {}", pair.symbol)
        yield pair.change(f"lost the OAuth scope {scope}", WIRE, f"restore the scope {scope}", steps=steps, links=links)


OPERATION_TYPE_CHANGED = Rule(
    id="operation-type-changed",
    severity="error",
    summary="A long-running RPC has another `response_type` or `metadata_type`",
    explanation="Both travel in an `Any`, which callers unpack by the name of the old type.",
    remedy="Keep the type and add fields to it, or add a new RPC.",
    before=_OPERATION % "Order",
    after=_OPERATION % "Archive",
    about_calls=True,
    explains=(OPERATION,),
)


@OPERATION_TYPE_CHANGED.checks(OptionsPair)
def operation_type_changed(pair: OptionsPair) -> Iterator[Change]:
    if not isinstance(pair.of, MethodPair):
        return
    old, new = pair.judged
    service = pair.of.service
    for member, was in operation_types(old, service.old.file.package).items():
        now = operation_types(new, service.new.file.package)[member]
        # A type that only follows its package's new name is left to the rule for renamed packages.
        if was not in ("", now, operation_types(new, service.old.file.package)[member]):
            breaks, now = (WIRE | SOURCE, now) if now else (SOURCE, "none")
            steps = pair.trait(member, was, now)
            text, fix = f"had the {member} {was}, and now has {now}", f"restore `{member}: {quote(was)}`"
            yield pair.change(text, breaks, fix, steps=steps)


def host_of(service: Service) -> str:
    return _host(child(service.node, "options"))


def _host(options: Node) -> str:
    """Return the `default_host` in a form that can be compared: in lowercase, and without the default port."""
    return scalar(options, _HOST).lower().removesuffix(":443")


def _signatures(options: Node) -> list[str]:
    return list(dict.fromkeys(signature.replace(" ", "") for signature in scalars(options, _SIGNATURE)))
