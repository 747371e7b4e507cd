"""Protobuf's dotted names."""


def qualified(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def parent_of(full_name: str) -> str:
    return full_name.rpartition(".")[0]


def simple_name(full_name: str) -> str:
    return full_name.rpartition(".")[2]


def lineage(full_name: str) -> list[str]:
    """The name, then each enclosing scope."""
    parts = full_name.split(".")
    return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]


def default_json_name(field_name: str) -> str:
    first, *rest = field_name.split("_")
    return first + "".join([word[:1].upper() + word[1:] for word in rest])
