"""The kinds of value that settings take. Each function checks what a user wrote, and returns it in its typed form."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from apigold.base.errors import ApigoldError, did_you_mean
from apigold.base.results import SEVERITIES

_TYPE_WORDS = {list: "a list", str: "a string", bool: "true or false", dict: "a table"}


class Origin(NamedTuple):
    """Where a value was written: what an error calls the place, and the folder that its paths start from."""

    label: str
    folder: str

    def at(self, key: str) -> "Origin":
        return self._replace(label=f"{self.label}.{key}")

    @property
    def entry(self) -> "Origin":
        return self._replace(label=f"{self.label}: each entry")


class ImportRoot(NamedTuple):
    """A folder on the import path. With a `prefix`, its files' import names start with that."""

    folder: str
    prefix: str = ""


Reader = Callable[[Any, Origin], Any]


def of_type(value: Any, expected: type, origin: Origin) -> Any:
    if not isinstance(value, expected):
        raise ApigoldError(f"{origin.label} must be {_TYPE_WORDS[expected]}, not {value!r}")
    return value


def switch(value: Any, origin: Origin) -> bool:
    return bool(of_type(value, bool, origin))


def strings(value: Any, origin: Origin) -> tuple[str, ...]:
    return tuple(of_type(item, str, origin.entry) for item in of_type(value, list, origin))


def path(value: Any, origin: Origin) -> str:
    """Absolute, unless it is a source that is no path: `-`, `py:MODULE` or `git:REF`."""
    written: str = of_type(value, str, origin)
    if not written:
        raise ApigoldError(f"{origin.label}: a path is empty")
    if written == "-" or written.startswith(("py:", "git:")):
        return written
    return os.path.normpath(os.path.join(origin.folder, os.path.expanduser(written)))


def paths(value: Any, origin: Origin) -> tuple[str, ...]:
    return tuple(path(item, origin) for item in strings(value, origin))


def import_roots(value: Any, origin: Origin) -> tuple[ImportRoot, ...]:
    """Each is `DIR` or `PREFIX=DIR`. As with protoc, a folder that has `=` in its name is still a folder."""
    roots = []
    for written in strings(value, origin):
        prefix, equals, folder = written.partition("=")
        if equals and not os.path.isdir(path(written, origin)):
            roots.append(ImportRoot(path(folder, origin), prefix.strip("/")))
        else:
            roots.append(ImportRoot(path(written, origin)))
    return tuple(roots)


def git_refs(value: Any, origin: Origin) -> tuple[str, ...]:
    refs = (value,) if isinstance(value, str) else strings(value, origin)
    if not all(ref.strip() for ref in refs):
        raise ApigoldError(f"{origin.label} is empty; it takes a git branch, tag or commit")
    return refs


def one_of(choices: Sequence[str]) -> Reader:
    def read(value: Any, origin: Origin) -> str:
        if value not in choices:
            hint = did_you_mean(str(value), choices)
            raise ApigoldError(f"{origin.label} is {value!r}, not one of {', '.join(choices)}{hint}")
        return str(value)

    return read


def each_of(choices: Sequence[str]) -> Reader:
    def read(value: Any, origin: Origin) -> tuple[str, ...]:
        return tuple(one_of(choices)(item, origin) for item in strings(value, origin))

    return read


def option_contracts(value: Any, origin: Origin) -> dict[str, str]:
    """By the option's full name, which may be written in parentheses, or unquoted and so as nested tables."""
    contracts: dict[str, str] = {}
    for name, word in of_type(value, dict, origin).items():
        plain_name = re.sub(r"[()]", "", name).removeprefix(".")
        if isinstance(word, dict):
            contracts |= {f"{plain_name}.{rest}": w for rest, w in option_contracts(word, origin.at(name)).items()}
        else:
            contracts[plain_name] = one_of(("frozen", "may-grow", "may-shrink", "free"))(word, origin.at(name))
    return contracts


def aliases(value: Any, origin: Origin) -> dict[str, str]:
    for prefix, package in of_type(value, dict, origin).items():
        if isinstance(package, dict):
            raise ApigoldError(f'{origin.label}: quote a prefix that has dots: "{prefix}.{next(iter(package), "")}"')
        if not re.fullmatch(r"\w+(\.\w+)*=(\w+(\.\w+)*)?", f"{prefix}={of_type(package, str, origin)}"):
            raise ApigoldError(f"{origin.label}: {prefix}={package} is not GOLDEN_PREFIX=PACKAGE")
    return dict(value)


def severities(value: Any, origin: Origin) -> dict[str, str]:
    """By rule id. The ids are checked by a layer that knows the rules."""
    return {rule: one_of(SEVERITIES)(word, origin.at(rule)) for rule, word in of_type(value, dict, origin).items()}


def table(value: Any, readers: dict[str, Reader], origin: Origin) -> dict[str, Any]:
    """One entry of a list of tables, by its keys with `_` for `-`."""
    for key in of_type(value, dict, origin.entry):
        if key not in readers:
            raise ApigoldError(f"{origin.label}: unknown key {key}{did_you_mean(key, readers)}")
    return {key.replace("-", "_"): readers[key](member, origin.at(key)) for key, member in value.items()}
