"""The config's `[[overrides]]`: other settings for a part of the schema."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from apigold.base.errors import ApigoldError
from apigold.project import values


class Override(NamedTuple):
    symbols: tuple[str, ...]
    severity: Mapping[str, str]


_KEYS: dict[str, values.Reader] = {"symbols": values.strings, "severity": values.severities}


def read_overrides(value: Any, origin: values.Origin) -> tuple[Override, ...]:
    entries = [values.table(entry, _KEYS, origin) for entry in values.of_type(value, list, origin)]
    if any(len(entry) != len(_KEYS) for entry in entries):
        raise ApigoldError(f"{origin.label}: each entry needs both symbols and severity")
    return tuple(Override(**entry) for entry in entries)
