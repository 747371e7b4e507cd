"""Protobuf's dotted names."""

from collections.abc import Mapping


def qualified(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def parent_of(full_name: str) -> str:
    return full_name.rpartition(".")[0]


def simple_name(full_name: str) -> str:
    return full_name.rpartition(".")[2]


def lineage(full_name: str) -> list[str]:
    """The name, then each enclosing scope."""
    scopes = [full_name]
    while "." in full_name:
        full_name = full_name.rpartition(".")[0]
        scopes.append(full_name)
    return scopes


def default_json_name(field_name: str) -> str:
    first, *rest = field_name.split("_")
    return first + "".join([word[:1].upper() + word[1:] for word in rest])


def renamed(full_name: str, renames: Mapping[str, str]) -> str:
    """The name after the renames. What is nested in a renamed type goes with it."""
    if not renames:
        return full_name
    for scope in lineage(full_name):
        if scope in renames:
            return renames[scope] + full_name[len(scope) :]
    return full_name


def in_renamed_scope(full_name: str, renames: Mapping[str, str]) -> str:
    """The name if only what encloses it were renamed."""
    return qualified(renamed(parent_of(full_name), renames), simple_name(full_name))
