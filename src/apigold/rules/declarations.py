"""Rules for whole messages, enums and services that come, go, move or are renamed."""

from collections.abc import Iterable

from apigold.full_names import parent_of, simple_name
from apigold.ledger import GONE, NAME, Retired
from apigold.rules.change import JSON_BOTH, SAFE, SOURCE, WIRE, Change, Rule, Step
from apigold.rules.enum_values import retirements
from apigold.rules.fields import retirement
from apigold.schema.index import Schema
from apigold.schema.model import Enum, Message, Service, Type
from apigold.store.textproto import quote

_SERVICE = "message Order {}\nservice Shop { rpc Get(Order) returns (Order); }"
MESSAGE_REMOVED = Rule(
    "message-removed",
    "error",
    "A message is removed",
    "Code that uses it no longer compiles. Its numbers go to the ledger, in case it is ever written again.",
    "Keep it, with `option deprecated = true;`.",
    before="message Order {}\nmessage Refund { int64 amount = 1; }",
    after="message Order {}",
)
ENUM_REMOVED = MESSAGE_REMOVED._replace(
    id="enum-removed", summary="An enum is removed", before="message Order {}\nenum State { NEW = 0; }"
)
SERVICE_REMOVED = Rule(
    "service-removed",
    "error",
    "A service is removed or renamed",
    "Its name is in the path of every call, so deployed callers get UNIMPLEMENTED.",
    "Keep it, with `option deprecated = true;`.",
    before=_SERVICE,
    after="message Order {}",
    about_calls=True,
)
MESSAGE_RENAMED = Rule(
    "message-renamed",
    "error",
    "A message keeps its fields under a new name",
    "Code that uses it no longer compiles. Type names are in no encoding, except in the URL of an `Any`. "
    "The fields and RPCs that follow the rename are not reported again.",
    "Keep the name.",
    before="message Order { int64 total = 1; }",
    after="message Purchase { int64 total = 1; }",
)
ENUM_RENAMED = Rule(
    "enum-renamed",
    "error",
    "An enum keeps its values under a new name",
    "Code that uses it no longer compiles. The fields that follow the rename are not reported again.",
    "Keep the name.",
    before="enum State { NEW = 0; }",
    after="enum Status { NEW = 0; }",
)
TYPE_MOVED = Rule(
    "type-moved",
    "warning",
    "A message, enum, service or extension moves to another file of its package",
    "No data changes. Whoever imports the old file, or a module generated from it, has to follow.",
    "Add `import public` of the new file to the old one.",
    before="// file: order.proto\nmessage Order {}\nmessage Refund {}",
    after="// file: order.proto\nmessage Order {}\n// file: refund.proto\nmessage Refund {}",
)
TYPE_ADDED = Rule(
    "type-added",
    "info",
    "A message, enum or service is added",
    "It breaks nothing. Its members are not listed.",
    "",
    before="message Order {}",
    after=_SERVICE,
)
TYPE_UNGUARDED = Rule(
    "type-unguarded",
    "info",
    "A declaration or file still exists, but is now excluded or only imported",
    "Narrowing is not deleting: its golden is stale, and no number is retired.",
    "If that is not intended, check `sources`, `include` and `exclude`.",
    before="// file: order.proto\nmessage Order {}\n// file: money.proto\nmessage Money {}",
    after='// file: order.proto\nimport "money.proto";\nmessage Order {}\n'
    "// file: imported/money.proto\nmessage Money {}",
)


def _kind(declared: Type | Service) -> str:
    return {Message: "message", Enum: "enum", Service: "service"}[type(declared)]


def type_removed(old: Type, schema: Schema, namesakes: Iterable[str]) -> Change:
    """`namesakes` are messages of the same simple name elsewhere, for a golden that may only need an alias."""
    name, fix = old.full_name, "keep it, and mark it `option deprecated = true;`"
    for other in namesakes:
        prefix, package = parent_of(name), parent_of(other)
        while prefix and package and simple_name(prefix) == simple_name(package) and simple_name(prefix)[0].isupper():
            prefix, package = parent_of(prefix), parent_of(package)
        fix = f"if this golden describes {other}, pass `--alias {prefix}={package}`; otherwise {fix}"
        break
    rule, steps = ENUM_REMOVED if isinstance(old, Enum) else MESSAGE_REMOVED, (Step(name, NAME, name, GONE),)
    return Change(
        rule,
        name,
        old.file.name,
        f"{_kind(old)} {name} was removed",
        SOURCE,
        steps,
        fix,
        retires=numbers_of(old, schema),
    )


def numbers_of(removed: Type, schema: Schema) -> tuple[tuple[str, Retired], ...]:
    """With those of the types nested in it."""
    retires: list[tuple[str, Retired]] = []
    for inner in schema.with_nested(removed):
        if isinstance(inner, Enum):
            retires += retirements(inner, inner.full_name, inner.names_at)
        else:
            retires += [retirement(field, inner.full_name) for field in inner.fields]
    return tuple(retires)


def service_removed(old: Service) -> Change:
    name, fix = old.full_name, "keep it, and mark it `option deprecated = true;`"
    steps = (Step(name, NAME, name, GONE),)
    return Change(SERVICE_REMOVED, name, old.file.name, f"service {name} was removed", WIRE | SOURCE, steps, fix)


def type_renamed(old: Type, new: Type, schema: Schema) -> Change:
    rule, was, now = ENUM_RENAMED if isinstance(old, Enum) else MESSAGE_RENAMED, old.full_name, new.full_name
    message, breaks = f"{_kind(old)} {was} is now {now}", SOURCE
    if any(isinstance(inner, Message) and inner.extensions for inner in schema.with_nested(old)):
        message, breaks = f"{message}, which changes the JSON keys of the extensions in it", SOURCE | JSON_BOTH
    steps = (Step(was, NAME, was, now),)
    return Change(rule, now, new.file.name, message, breaks, steps, f"keep the name {was}", former=was)


def type_moved(name: str, old_file: str, new_file: str) -> Change:
    message, fix = (
        f"{name} moved from {old_file} to {new_file}",
        f"if others import {old_file}, give it `import public {quote(new_file)};`",
    )
    return Change(TYPE_MOVED, name, new_file, message, SOURCE, (Step(name, "file", old_file, new_file),), fix)


def type_added(new: Type | Service) -> Change:
    name = new.full_name
    return Change(
        TYPE_ADDED, name, new.file.name, f"{_kind(new)} {name} was added", SAFE, (Step(name, NAME, GONE, name),)
    )


def unguarded(name: str, file: str) -> Change:
    step, message = Step(name, "guard", "guarded", "unguarded"), f"{name} still exists, but is no longer guarded"
    return Change(TYPE_UNGUARDED, name, file, message, SAFE, (step,))
