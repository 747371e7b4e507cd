"""Which way a message travels between an API's callers and its server."""

from collections.abc import Iterator
from typing import NamedTuple

from apigold.base.full_names import parent_of, qualified
from apigold.base.text_tree import Node, child, scalar, scalars
from apigold.compare.pair import Schemas
from apigold.schema.index import Schema, services_of
from apigold.schema.model import Field, Method, Service

BEHAVIOR, OPERATION = "[google.api.field_behavior]", "[google.longrunning.operation_info]"


class Usage(NamedTuple):
    """A message that no RPC reaches may be stored, or packed in an `Any`, so it counts as both."""

    is_sent: bool
    is_returned: bool


def usage_of(message: str, schemas: Schemas) -> Usage:
    """Through the fields and RPCs that both versions have, since no deployed caller uses any other."""
    is_sent = is_returned = False
    # Each holder comes with whether the way from it to the message is open to callers, and to the server.
    pending = [(message, Usage(True, True))]
    seen = set(pending)
    while pending and not (is_sent and is_returned):
        name, way = pending.pop()
        methods = [method for method in schemas.new.methods_using(name) if former_method(method, schemas)]
        holders = [(owner.full_name, field) for owner, field in schemas.new.users(name) if _is_old(field, schemas)]
        sent, returned = any(m.request == name for m in methods), any(m.response == name for m in methods)
        if not methods and all(holder == name for holder, _ in holders):
            sent, returned = not _is_operation_result(name, schemas.new), True
        is_sent |= sent and way.is_sent
        is_returned |= returned and way.is_returned
        for holder, field in holders:
            behaviors = scalars(field.options, BEHAVIOR)
            onward = Usage(
                way.is_sent and "OUTPUT_ONLY" not in behaviors, way.is_returned and "INPUT_ONLY" not in behaviors
            )
            if (holder, onward) not in seen:
                seen.add((holder, onward))
                pending.append((holder, onward))
    return Usage(is_sent, is_returned) if is_sent or is_returned else Usage(True, True)


def lasting_holders(type_name: str, schemas: Schemas) -> Iterator[tuple[Field, Field]]:
    """The old and the new version of each field that has this message or enum in both. The name is the new one."""
    old_name = schemas.old_name(type_name)
    for owner, new in schemas.new.users(type_name):
        if (old_owner := schemas.old.message(schemas.old_name(owner.full_name))) is None:
            continue
        fields = schemas.old.extensions(old_owner) if new.is_extension else old_owner.fields
        yield from ((old, new) for old in fields if old.number == new.number and old.value.type_name == old_name)


def service_named(full_name: str, schema: Schema) -> Service | None:
    file = schema.file_declaring(full_name)
    return next((service for service in services_of(file) if service.full_name == full_name), None) if file else None


def former_method(method: Method, schemas: Schemas) -> Method | None:
    service = service_named(schemas.old_name(parent_of(method.full_name)), schemas.old)
    return service.methods.get(method.name) if service else None


def operation_type(options: Node, member: str, package: str) -> str:
    """The full name of a long-running RPC's `response_type` or `metadata_type`. One without a dot is in its package."""
    name = scalar(child(options, OPERATION), member)
    return name.removeprefix(".") if "." in name or not name else qualified(package, name)


def _is_old(field: Field, schemas: Schemas) -> bool:
    owner = schemas.old.message(schemas.old_name(field.owner))
    return field.is_extension or (owner is not None and field.number in owner.by_number)


def _is_operation_result(message: str, schema: Schema) -> bool:
    file = schema.file_declaring(message)
    return file is not None and message in _operation_types(file.package, schema)


def _operation_types(package: str, schema: Schema) -> Iterator[str]:
    for file in schema.files_in(package):
        for method in (method for service in services_of(file) for method in service.methods.values()):
            options = child(method.node, "options")
            yield from (operation_type(options, member, package) for member in ("response_type", "metadata_type"))
