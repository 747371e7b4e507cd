"""Rules for `google.api.http` (AIP-127)."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from apigold.base.breaks import JSON
from apigold.base.option_paths import leaving_out
from apigold.base.text_tree import Node, child, children, one_line, scalar, without
from apigold.compare.change import Change
from apigold.compare.declarations import AddedDeclaration
from apigold.compare.pair import OptionsPair, Pair, Schemas, answered_once
from apigold.compare.services import ServicePair
from apigold.compare.usage import former_method
from apigold.ledger.elements import ABSENT, PRESENT, Trait
from apigold.ledger.entries import Step
from apigold.rules.options.google.clients import host_of
from apigold.rules.options.overruling import judged_options
from apigold.rules.rule import Rule
from apigold.schema.index import services_of
from apigold.schema.model import Method, Service

_HTTP = "[google.api.http]"
_VERBS = ("get", "put", "post", "delete", "patch")
_RPC = (
    'import "google/api/annotations.proto";\nmessage Order { string id = 1; }\n'
    "service Shop { rpc Get(Order) returns (Order) { %s} }"
)
_GET = 'option (google.api.http) = { get: "/v1/orders/%s" }; '

HTTP_BINDING_REMOVED = Rule(
    id="http-binding-removed",
    severity="error",
    summary="An RPC's `google.api.http` binding is removed or changed",
    explanation="Deployed REST clients still use that verb, path and body.",
    remedy="Keep the old binding among `additional_bindings`.",
    before=_RPC % ('option (google.api.http) = { get: "/v1/orders/{id}" }; '),
    after=_RPC % ('option (google.api.http) = { get: "/v1/order/{id}" }; '),
    about_calls=True,
    explains=(_HTTP,),
)


@HTTP_BINDING_REMOVED.checks(OptionsPair)
def binding_removed(pair: OptionsPair) -> Iterator[Change]:
    old, new = judged_options(pair)
    kept = [_meaning(binding) for binding in _bindings(new)]
    kept += [meaning.replace("**}", "*}").replace("=*}", "}") for meaning in kept]  # `**` takes all that `*` did.
    for binding in _bindings(old):
        if _meaning(binding) not in kept:
            text = one_line(binding)
            fix = f"add `additional_bindings {text}`" if kept else f"restore `option (google.api.http) = {text};`"
            steps = (pair.step(f"http {text}", PRESENT, ABSENT),)
            yield pair.change(f"lost its HTTP binding {text}", JSON, fix, steps=steps)


HTTP_ROUTE_SHADOWED = Rule(
    id="http-route-shadowed",
    severity="error",
    summary="A new HTTP binding matches requests that go to another RPC of the package",
    explanation="Deployed REST clients may reach the new RPC instead. A new route passes if it is the more general "
    "where the two first differ, if it is on another `default_host`, or if it is the same RPC in another service.",
    remedy="Give the new binding a path of its own, or a custom verb such as `:search`.",
    before=_RPC % (_GET % "{id}"),
    after=_RPC % (_GET % "{id}" + "} rpc Newest(Order) returns (Order) { " + _GET % "newest"),
    about_calls=True,
    explains=(_HTTP,),
)


class _Route(NamedTuple):
    """`segments` are literals, `*` and `**`. Only routes with one `target` can meet: a host, a verb, a custom verb."""

    target: tuple[str, str, str]
    segments: tuple[str, ...]
    text: str
    method: Method


class _RouteTree:
    """Routes by target and then segment by segment, so that a new one is not held against all."""

    def __init__(self) -> None:
        self._routes: list[_Route] = []
        self._below: dict[str, _RouteTree] = {}

    def add(self, route: _Route) -> None:
        tree = self
        for segment in (*route.target, *route.segments):
            tree = tree._below.setdefault(segment, _RouteTree())
        tree._routes.append(route)

    def near(self, route: _Route) -> Iterator[_Route]:
        """At least those that it overlaps."""
        trees = [self]
        for segment in (*route.target, *route.segments):
            if segment == "**":
                break
            yield from (other for tree in trees if "**" in tree._below for other in tree._below["**"]._all())
            if segment == "*":
                trees = [below for tree in trees for below in tree._below.values()]
            else:
                trees = [tree._below[key] for tree in trees for key in (segment, "*") if key in tree._below]
        else:
            yield from (other for tree in trees for other in tree._routes)
            trees = [tree._below["**"] for tree in trees if "**" in tree._below]
        yield from (other for tree in trees for other in tree._all())

    def _all(self) -> Iterator[_Route]:
        pending = [self]
        while pending:
            tree = pending.pop()
            yield from tree._routes
            pending += tree._below.values()


@HTTP_ROUTE_SHADOWED.checks(ServicePair)
def route_added(pair: ServicePair) -> Iterator[Change]:
    return _shadowing(pair, pair.new, pair.old)


@HTTP_ROUTE_SHADOWED.checks(AddedDeclaration)
def service_added(pair: AddedDeclaration) -> Iterator[Change]:
    if isinstance(pair.new, Service):
        yield from _shadowing(pair, pair.new, None)


def _shadowing(pair: Pair, service: Service, former: Service | None) -> Iterator[Change]:
    schemas = pair.schemas
    for method in service.methods.values():
        earlier = former.methods.get(method.name) if former else None
        if earlier and earlier.node == method.node:
            continue
        for route in _routes(method, host_of(service), schemas):
            if not _was_served(route, earlier, schemas) and (victim := next(_shadowed(route, service, schemas), None)):
                loser = f"{victim.text} of {victim.method.full_name}"
                said = f"has the new route {route.text}, which takes requests from {loser}"
                steps = (Step(service.full_name, Trait(f"rpc {method.name} route {route.text}"), ABSENT, PRESENT),)
                yield pair.change(said, JSON, "give it a path of its own", symbol=method.full_name, steps=steps)


def _shadowed(route: _Route, service: Service, schemas: Schemas) -> Iterator[_Route]:
    for other in _routes_in(service.file.package, schemas).near(route):
        if other.target != route.target or _is_same_call(other.method, route.method):
            continue
        if not _overlap(route.segments, other.segments) or _is_preferred(other.segments, route.segments):
            continue
        if _was_served(other, former_method(other.method, schemas), schemas):
            yield other


def _is_same_call(first: Method, second: Method) -> bool:
    """Two services may offer one RPC, as when it is moving from one to the other."""
    return (first.name, first.request, first.response) == (second.name, second.request, second.response)


def _was_served(route: _Route, earlier: Method | None, schemas: Schemas) -> bool:
    routes = _routes(earlier, route.target[0], schemas) if earlier else ()
    return any((old.target, old.segments) == (route.target, route.segments) for old in routes)


@answered_once
def _routes_in(package: str, schemas: Schemas) -> _RouteTree:
    services = [service for file in schemas.new.files_in(package) for service in services_of(file)]
    tree = _RouteTree()
    for service in services:
        for method in service.methods.values():
            for route in _routes(method, host_of(service), schemas):
                tree.add(route)
    return tree


def _routes(method: Method, host: str, schemas: Schemas) -> Iterator[_Route]:
    for binding in _bindings(leaving_out(child(method.node, "options"), schemas.preferences.options)):
        paths = {verb.upper(): scalar(binding, verb) for verb in _VERBS if verb in binding}
        if custom := child(binding, "custom"):
            paths[scalar(custom, "kind").upper()] = scalar(custom, "path")
        for verb, path in paths.items():
            bare = re.sub(r"\{[^=}]*(?:=([^}]*))?\}", lambda variable: variable[1] or "*", path)
            segments, _, custom_verb = bare.partition(":")
            yield _Route((host, verb, custom_verb), tuple(segments.split("/")), f"{verb} {path}", method)


def _aligned(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Both with `**` spelled out as the segments that bring them to one length, if any can."""
    length = max(len(first), len(second))

    def stretched(segments: tuple[str, ...]) -> tuple[str, ...]:
        if "**" not in segments:
            return segments
        at = segments.index("**")
        return (*segments[:at], *["**"] * (length - len(segments) + 1), *segments[at + 1 :])

    return stretched(first), stretched(second)


def _overlap(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    pairs = zip_longest(*_aligned(first, second))
    return all(None not in (a, b) and (a == b or a in ("*", "**") or b in ("*", "**")) for a, b in pairs)


def _is_preferred(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Routers go from the left, and take a literal before `*`, and `*` before `**`."""
    generality = {"*": 1, "**": 2}
    return [generality.get(segment, 0) for segment in first] < [generality.get(segment, 0) for segment in second]


def _bindings(options: Node) -> list[Node]:
    rules = [rule for main in children(options, _HTTP) for rule in (main, *children(main, "additional_bindings"))]
    return [without(rule, "additional_bindings", "selector") for rule in rules]


def _meaning(binding: Node) -> str:
    """In a path, `{name}` is short for `{name=*}`."""
    return one_line(dict(sorted(binding.items()))).replace("=*}", "}")
