"""Decides whether the value that the new schema reads means the same as the one that the old schema read."""

import math
from typing import Any, NamedTuple

from google.protobuf import json_format, text_format
from google.protobuf.message import Message as RuntimeMessage

from apigold.base.text_tree import quote
from apigold.files.data_formats import Encoding
from apigold.schema.model import Enum
from apigold.witness.meaning import comparable

_LONGEST_SHOWN = 200
_FLOAT_PRECISION = 2**-23


class ValueComparer(NamedTuple):
    """Compares the old and new values of one field.

    The enums are the field's type in each version, if it is an enum.
    """

    encoding: Encoding
    old_kind: str
    old_enum: Enum | None = None
    new_enum: Enum | None = None

    def means_the_same(self, was: Any, now: Any) -> bool:
        if self.old_enum and self.new_enum:
            return _is_same_enum_value(was, now, self.old_enum, self.new_enum)
        if self.encoding == "json":
            was, now = _in_json(was, self.old_enum, now), _in_json(now, self.new_enum, was)
            if isinstance(was, str) != isinstance(now, str) and str(was) == str(now):
                return True  # JSON may write any number as a string.
        if self.old_kind == "float" and self.encoding != "wire" and isinstance(now, float | int):
            # The digits are in the file, and a wider type only reads more of them.
            return was != was or math.isclose(was, now, rel_tol=_FLOAT_PRECISION)
        return bool(comparable(was) == comparable(now)) or (was != was and now != now)


def _is_same_enum_value(was: int, now: int, old: Enum, new: Enum) -> bool:
    """Match an enum value by its name if the new enum still has that name, and otherwise by its number."""
    if surviving := [new.by_name[name].number for name in old.names_at.get(was, ()) if name in new.by_name]:
        return now in surviving
    return was == now and not any(name in old.by_name for name in new.names_at.get(now, ()))


def _in_json(value: Any, enum: Enum | None, other: Any) -> Any:
    """Return the value as JSON has it: a wrapper or a timestamp is a scalar, and an enum value may be a string."""
    if isinstance(value, RuntimeMessage):
        try:
            return json_format.MessageToDict(value)
        except (json_format.Error, TypeError, ValueError):
            return value
    if enum and isinstance(other, str):
        return other if other in enum.names_at.get(value, ()) else value
    return value


def shown(value: object) -> str:
    """Write the value in text format for a report, cut short if it is long."""
    if isinstance(value, RuntimeMessage):
        written = f"{{ {text_format.MessageToString(value, as_one_line=True, as_utf8=True)} }}"
    elif isinstance(value, str | bytes):
        written = quote(value[: _LONGEST_SHOWN + 1])
    else:
        written = str(value).lower() if isinstance(value, bool) else " ".join(str(value).split())
    return written if len(written) <= _LONGEST_SHOWN else written[:_LONGEST_SHOWN] + "..."
