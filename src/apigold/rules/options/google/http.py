"""Rules for `google.api.http` (AIP-127)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from apigold.base.breaks import JSON
from apigold.base.full_names import parent_of
from apigold.base.option_paths import without_options
from apigold.base.text_tree import Node, one_line, without
from apigold.compare.change import Change
from apigold.compare.declarations import AddedDeclaration
from apigold.compare.pair import OptionsPair, Pair, Schemas, answered_once, trait_step
from apigold.compare.services import ServicePair
from apigold.compare.usage import former_method
from apigold.ledger.elements import ABSENT, PRESENT
from apigold.rules.differences import is_reordered
from apigold.rules.options.google.bindings import HTTP, VARIABLE, VERBS, bindings_in, verb_and_path
from apigold.rules.options.google.clients import host_of
from apigold.rules.rule import Rule
from apigold.schema.index import Schema, services_of
from apigold.schema.model import INTEGER_RANGES, Method, Service

# As a verb or a host, this stands for all of them. A service without a `default_host` may be served on any.
_ANY = "*"
# Among the segments of a path, this stands for a variable that holds an integer. No literal can be spelled so.
_INTEGER = "{integer}"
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
    before=_RPC % (_GET % "{id}"),
    after=_RPC % ('option (google.api.http) = { get: "/v1/order/{id}" }; '),
    about_calls=True,
    explains=(HTTP,),
)


@HTTP_BINDING_REMOVED.checks(OptionsPair)
def binding_removed(pair: OptionsPair) -> Iterator[Change]:
    old, kept = map(bindings_in, pair.judged)
    for binding in old:
        if not any(_serves(other, binding) for other in kept):
            text = one_line(binding)
            fix = f"add `additional_bindings {text}`" if kept else f"restore `option (google.api.http) = {text};`"
            steps = pair.trait(f"http {text}", PRESENT, ABSENT)
            yield pair.change(f"lost its HTTP binding {text}", JSON, fix, steps=steps)


HTTP_ROUTE_SHADOWED = Rule(
    id="http-route-shadowed",
    severity="error",
    summary="A new or reordered HTTP binding matches requests that go to another RPC",
    explanation="Deployed REST clients may reach the wrong RPC. Some routers choose the more specific route, and "
    "grpc-gateway the one declared last, so a new route passes only if it is the more general and is declared earlier "
    "in the same service. It also passes if both name a `default_host` and those differ, or if it is the same RPC in "
    "another service. A route of kind `*` matches every verb. A word takes no request from an integer variable.",
    remedy="Give the new binding a path of its own, or a custom verb such as `:search`.",
    before=_RPC % (_GET % "{id}"),
    after=_RPC % (_GET % "{id}" + "} rpc Newest(Order) returns (Order) { " + _GET % "newest"),
    about_calls=True,
    explains=(HTTP,),
)


class _Route(NamedTuple):
    """Describes the requests that one binding matches. Each path segment is a literal, `*` or `**`."""

    host: str
    verb: str
    custom_verb: str
    segments: tuple[str, ...]
    path: str
    method: Method

    @property
    def text(self) -> str:
        return f"{self.verb} {self.path}"

    @property
    def target(self) -> tuple[str, str, str]:
        """Return what must match, beside the path, for two routes to compete for a request."""
        return self.host, self.verb, self.custom_verb


class _RouteTree:
    """Indexes routes by target and then by path segment, so that a new route is not compared with every other."""

    __slots__ = ("_below", "_routes")

    def __init__(self) -> None:
        self._routes: list[_Route] = []
        self._below: dict[str, _RouteTree] = {}

    def add(self, route: _Route) -> None:
        tree = self
        for segment in (*route.target, *route.segments):
            tree = tree._below.setdefault(segment, _RouteTree())
        tree._routes.append(route)

    def near(self, target_and_segments: tuple[str, ...]) -> Iterator[_Route]:
        """Yield every route that overlaps this one, and perhaps some that do not."""
        trees = [self]
        for segment in target_and_segments:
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


@HTTP_ROUTE_SHADOWED.checks(ServicePair)
def routes_reordered(pair: ServicePair) -> Iterator[Change]:
    """Report an RPC that is now declared after one whose route it overlaps, since grpc-gateway then chooses it."""
    old, new = pair.old, pair.new
    if not is_reordered(list(old.methods), list(new.methods)):
        return
    was_at = {name: position for position, name in enumerate(old.methods)}
    passed: dict[str, int] = {}  # The old positions of the RPCs that are now declared earlier, by full name.
    latest = -1
    for name, method in new.methods.items():
        if name not in was_at:
            continue
        position = was_at[name]
        for route in _routes(method, host_of(new), pair.schemas) if position < latest else ():
            rivals = [each for each in _rivals(route, pair.schemas) if passed.get(each.method.full_name, -1) > position]
            if rivals:
                yield _now_later(pair, route, rivals)
        passed[method.full_name], latest = position, max(latest, position)


def _now_later(pair: ServicePair, route: _Route, rivals: list[_Route]) -> Change:
    """Return the change for a route whose RPC has moved behind those of its rivals."""
    positions, name = _positions(pair.new.full_name, pair.schemas), route.method.name
    first = min(rivals, key=lambda rival: positions[rival.method.full_name])
    methods = {rival.method.full_name: rival.method.name for rival in rivals}
    text = f"now comes after {first.method.name}, so its route {route.text} takes requests from {first.text}"
    steps = tuple(
        trait_step(pair.new.full_name, f"rpc {name} after {rival}", ABSENT, PRESENT) for rival in methods.values()
    )
    fix = f"declare it before {first.method.name}"
    return pair.change(text, JSON, fix, symbol=route.method.full_name, steps=steps, victims=tuple(methods))


@HTTP_ROUTE_SHADOWED.checks(OptionsPair)
def route_repeated(pair: OptionsPair) -> Iterator[Change]:
    """Report a new binding that takes the requests of one of its RPC's old ones, and maps them to other fields."""
    old, new = map(bindings_in, pair.judged)
    kept = {_requests_of(binding): binding for binding in old if binding in new}
    for binding in (binding for binding in new if binding not in old):
        if (other := kept.get(_requests_of(binding))) and not _serves(binding, other):
            text = f"has the new HTTP binding {one_line(binding)}, which takes requests from {one_line(other)}"
            steps = pair.trait(f"http {one_line(binding)}", ABSENT, PRESENT)
            yield pair.change(text, JSON, "give it a path of its own", steps=steps)


def _shadowing(pair: Pair, service: Service, former: Service | None) -> Iterator[Change]:
    """Yield a change for each new route of the service that takes requests from an existing route."""
    schemas = pair.schemas
    for method in service.methods.values():
        earlier = former.methods.get(method.name) if former else None
        if earlier and earlier.node == method.node:
            continue
        for route in _routes(method, host_of(service), schemas):
            if any(verb in (route.verb, _ANY) for verb in _former_verbs(route, earlier, schemas)):
                continue
            if losers := _losers(route, service, schemas):
                shadowed, victims = losers[0], tuple(other.method.full_name for other in losers)
                old_route = f"{shadowed.text} of {shadowed.method.full_name}"
                text = f"has the new route {route.text}, which takes requests from {old_route}"
                fix = "give it a path of its own"
                if _is_in(service, shadowed) and _is_preferred(shadowed.segments, route.segments):
                    fix += f", or declare it before {shadowed.method.name}"
                steps = (trait_step(service.full_name, f"rpc {method.name} route {route.text}", ABSENT, PRESENT),)
                yield pair.change(text, JSON, fix, symbol=method.full_name, steps=steps, victims=victims)


def _losers(route: _Route, service: Service, schemas: Schemas) -> list[_Route]:
    """Return the route's rivals, except those that every router prefers: the more specific that are declared later."""
    positions = _positions(service.full_name, schemas)
    own = positions[route.method.full_name]
    return [
        other
        for other in _rivals(route, schemas)
        if positions.get(other.method.full_name, -1) < own or not _is_preferred(other.segments, route.segments)
    ]


def _rivals(route: _Route, schemas: Schemas) -> list[_Route]:
    """Return the existing routes of other RPCs that match some of this route's requests."""
    overlapping = _existing_routes_over(route.target, route.segments, schemas)
    return [other for other in overlapping if not _is_same_call(other.method, route.method)]


@answered_once
def _existing_routes_over(target: tuple[str, str, str], segments: tuple[str, ...], schemas: Schemas) -> list[_Route]:
    """Return the routes that already served some of the requests which this target and path match."""
    found, own_verb = [], target[1]
    for other in _all_routes(schemas).near((*target, *segments)):
        if _overlap(target, other.target) and _overlap(segments, _served_segments(other, schemas.new)):
            verbs = _former_verbs(other, former_method(other.method, schemas), schemas)
            if any(_overlap((verb, verb), (own_verb, other.verb)) for verb in verbs):
                found.append(other)
    return found


@answered_once
def _positions(service_name: str, schemas: Schemas) -> dict[str, int]:
    """Return the position of each RPC in the new version of the service, by the RPC's full name."""
    service = schemas.new.service(service_name)
    return {method.full_name: at for at, method in enumerate(service.methods.values())} if service else {}


def _is_in(service: Service, route: _Route) -> bool:
    return parent_of(route.method.full_name) == service.full_name


def _is_same_call(first: Method, second: Method) -> bool:
    """Tell whether two services offer the same RPC, as they do while it moves from one to the other."""
    return first.name == second.name and (first.request, first.response) == (second.request, second.response)


def _former_verbs(route: _Route, earlier: Method | None, schemas: Schemas) -> list[str]:
    """Return the HTTP verbs with which the old version of the route's RPC served the same path."""
    routes = _routes(earlier, route.host, schemas) if earlier else ()
    return [old.verb for old in routes if (old.custom_verb, old.segments) == (route.custom_verb, route.segments)]


@answered_once
def _all_routes(schemas: Schemas) -> _RouteTree:
    """Index the new version's routes, in every package, since one server may offer several."""
    files = filter(None, map(schemas.new.file, sorted(schemas.new.goldens.files_mentioning(HTTP))))
    services = [service for file in files for service in services_of(file)]
    tree = _RouteTree()
    for service in services:
        for method in service.methods.values():
            for route in _routes(method, host_of(service), schemas):
                tree.add(route)
    return tree


def _routes(method: Method, host: str, schemas: Schemas) -> Iterator[_Route]:
    for binding in bindings_in(without_options(method.options, schemas.preferences.options)):
        verb, pattern = _requests_of(binding)
        if verb:
            segments, _, custom_verb = pattern.partition(":")
            _, path = verb_and_path(binding)
            yield _Route(host or _ANY, verb, custom_verb, tuple(segments.split("/")), path, method)


def _served_segments(route: _Route, schema: Schema) -> tuple[str, ...]:
    """Return the route's segments with its integer variables marked, since a request with a word there only fails."""

    def pattern_of(variable: re.Match[str]) -> str:
        pattern = variable[2] or "*"
        return _INTEGER if pattern == "*" and _is_integer(route.method.request, variable[1], schema) else pattern

    return tuple(re.sub(VARIABLE, pattern_of, route.path).partition(":")[0].split("/"))


def _is_integer(message_name: str, field_path: str, schema: Schema) -> bool:
    """Tell whether a path such as `digest.size` leads from the message to an integer field."""
    name, _, rest = field_path.partition(".")
    message = schema.message(message_name)
    if message is None or (field := message.by_name.get(name)) is None:
        return False
    return _is_integer(field.type_name, rest, schema) if rest else field.kind in INTEGER_RANGES.keys() - {"bool"}


def _aligned(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Repeat or drop each path's `**`, so that the two paths have the same number of segments where possible."""
    # If both have one, a request can be long enough to keep one path's start clear of the other's end.
    length = len(first) + len(second) if "**" in first and "**" in second else max(len(first), len(second))

    def stretched(segments: tuple[str, ...]) -> tuple[str, ...]:
        if "**" not in segments:
            return segments
        at = segments.index("**")
        return (*segments[:at], *["**"] * (length - len(segments) + 1), *segments[at + 1 :])

    return stretched(first), stretched(second)


def _overlap(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Tell whether some request matches both sequences of segments."""
    first, second = _aligned(first, second)
    return len(first) == len(second) and all(map(_segments_overlap, first, second))


def _segments_overlap(first: str, second: str) -> bool:
    if second == _INTEGER:
        return not first[:1].isalpha()
    return first == second or first in ("*", "**") or second in ("*", "**")


def _is_preferred(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Tell whether the first path is the more specific. From left to right, a literal beats `*`, and `*` beats `**`."""
    generality = {"*": 1, "**": 2}
    return [generality.get(segment, 0) for segment in first] < [generality.get(segment, 0) for segment in second]


def _requests_of(binding: Node) -> tuple[str, str]:
    """Return the binding's verb, and its path with each variable replaced by the pattern that it matches."""
    verb, path = verb_and_path(binding)
    return verb, re.sub(VARIABLE, lambda variable: variable[2] or "*", path)


def _serves(new: Node, old: Node) -> bool:
    """Tell whether the new binding takes every request that the old one did, and maps it to the same fields."""
    (new_verb, new_path), (old_verb, old_path) = verb_and_path(new), verb_and_path(old)
    # In a path, `{name}` is short for `{name=*}`, and `**` matches all that `*` does.
    paths = [path.replace("=*}", "}") for path in (new_path, new_path.replace("**}", "*}"))]
    has_same_bodies = without(new, *VERBS, "custom") == without(old, *VERBS, "custom")
    return new_verb in (old_verb, _ANY) and old_path.replace("=*}", "}") in paths and has_same_bodies
