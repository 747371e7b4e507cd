"""Rules for services and their RPCs."""

from collections.abc import Iterator

from apigold.ledger import GONE
from apigold.rules.change import SAFE, SOURCE, WIRE, Breaks, Change, Rule, Step
from apigold.rules.context import Context
from apigold.rules.value_types import replacement_verdict
from apigold.schema.model import Method, Service
from apigold.schema.proto_text import signature
from apigold.store.textproto import child, scalar

_TYPES = "message Query {}\nmessage Order {}\n"
_GET = "service Shop { rpc Get(Query) returns (Order); }"
RPC_REMOVED = Rule(
    "rpc-removed",
    "error",
    "An RPC is removed or renamed",
    "Its name is in the path of every call, so deployed callers get UNIMPLEMENTED.",
    "Keep it, with `option deprecated = true;`.",
    before=_TYPES + _GET,
    after=_TYPES + "service Shop {}",
    about_calls=True,
)
RPC_TYPE_CHANGED = Rule(
    "rpc-type-changed",
    "error",
    "An RPC takes or returns another message",
    "Generated code changes. The two messages are then compared by structure, as for a field.",
    "Keep the RPC as it was, and add a new one.",
    before=_TYPES + _GET,
    after=_TYPES + "service Shop { rpc Get(Order) returns (Order); }",
)
RPC_STREAMING_CHANGED = Rule(
    "rpc-streaming-changed",
    "error",
    "An RPC starts or stops streaming",
    "The side that expects one message fails on none or several.",
    "Keep the RPC as it was, and add a new one.",
    before=_TYPES + _GET,
    after=_TYPES + "service Shop { rpc Get(Query) returns (stream Order); }",
    about_calls=True,
)
RPC_IDEMPOTENCY_WEAKENED = Rule(
    "rpc-idempotency-weakened",
    "error",
    "An RPC's `idempotency_level` promises less",
    "Deployed callers and proxies may still retry or cache it.",
    "Keep the level, and add a new RPC for the new behaviour.",
    before=_TYPES + "service Shop { rpc Get(Query) returns (Order) { option idempotency_level = IDEMPOTENT; } }",
    after=_TYPES + _GET,
    about_calls=True,
)
RPC_ADDED = Rule(
    "rpc-added",
    "info",
    "An RPC is added",
    "It breaks no caller.",
    "",
    before=_TYPES + "service Shop {}",
    after=_TYPES + _GET,
)

_IDEMPOTENCY = {"IDEMPOTENT": 1, "NO_SIDE_EFFECTS": 2}


def service_changes(old: Service, new: Service, context: Context) -> Iterator[Change]:
    for name in dict.fromkeys([*old.methods, *new.methods]):
        yield from _method_changes(old.methods.get(name), new.methods.get(name), name, new, context)


def _method_changes(
    old: Method | None, new: Method | None, name: str, service: Service, context: Context
) -> Iterator[Change]:
    symbol = f"{service.full_name}.{name}"
    step = Step(service.full_name, f"rpc {name}", _state(old), _state(new))

    def change(rule: Rule, said: str, breaks: Breaks, fix: str | None) -> Change:
        return Change(rule, symbol, service.file.name, f"{symbol} {said}", breaks, (step,), fix)

    if old is None:
        yield change(RPC_ADDED, "was added", SAFE, None)
        return
    keep = f"keep `{signature(old)}`"
    if new is None:
        yield change(RPC_REMOVED, "was removed", WIRE | SOURCE, f"{keep} and mark it deprecated")
        return
    keep += " and add a new RPC beside it"
    for verb, was, now in (("took", old.request, new.request), ("returned", old.response, new.response)):
        if context.new_name(was) != now:
            verdict = replacement_verdict(was, now, None, context)
            said = f"{verb} {was}, and now {now}" + (f": {verdict.reason}" if verdict.reason else "")
            yield change(RPC_TYPE_CHANGED, said, verdict.breaks | SOURCE, keep).including(verdict)
    if (old.streams_requests, old.streams_responses) != (new.streams_requests, new.streams_responses):
        yield change(
            RPC_STREAMING_CHANGED, f"streamed {_streams(old)}, and now streams {_streams(new)}", WIRE | SOURCE, keep
        )
    was, now = _idempotency(old), _idempotency(new)
    if _IDEMPOTENCY.get(now, 0) < _IDEMPOTENCY.get(was, 0):
        yield change(
            RPC_IDEMPOTENCY_WEAKENED, f"was {was}, and is now {now}", WIRE, f"keep `option idempotency_level = {was};`"
        )


def _streams(method: Method) -> str:
    return " and ".join(["requests"] * method.streams_requests + ["responses"] * method.streams_responses) or "nothing"


def _idempotency(method: Method) -> str:
    return scalar(child(method.node, "options"), "idempotency_level", "IDEMPOTENCY_UNKNOWN")


def _state(method: Method | None) -> str:
    if method is None:
        return GONE
    return signature(method) + f" {_idempotency(method)}" * (_idempotency(method) in _IDEMPOTENCY)
