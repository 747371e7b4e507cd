"""Defines the elements whose changes the ledger records, such as a field number, and the states that they can be in.

`str()` gives the spelling of each in a ledger file, and `parse` reads it back. Neither may change, or stored ledgers
would stop matching.
"""

import enum
import re

from apigold.base.record import Record


class Number(Record):
    """A field's or enum value's number."""

    value: int

    def __str__(self) -> str:
        return str(self.value)


class NumberRange(Record):
    """A range of reserved numbers that is too long to record one number at a time. It includes both ends."""

    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


class MemberName(Record):
    """A field's or enum value's name."""

    value: str

    def __str__(self) -> str:
        return f"name {self.value}"


class RpcName(Record):
    name: str

    def __str__(self) -> str:
        return f"rpc {self.name}"


class OwnName(Record):
    """The name of the type, service or file itself. Its steps record additions, renames and removals."""

    def __str__(self) -> str:
        return "name"


class Trait(Record):
    """Any other property with a value, such as an option, whether an enum is open, or the file that a type is in."""

    label: str

    def __str__(self) -> str:
        return self.label


Element = Number | NumberRange | MemberName | RpcName | OwnName | Trait


class Status(enum.Enum):
    """The states that carry no value. Any other state is a `Holds`.

    A number can be free or reserved. A name can be free, reserved or used. An RPC or an `OwnName` can be gone.
    """

    FREE = "free"
    RESERVED = "reserved"
    USED = "used"
    GONE = "gone"

    def __str__(self) -> str:
        return self.value


class FieldDetails(Record):
    """What the state of a field's number says besides the field's label, type and name. "" means that it has none."""

    oneof: str = ""
    default: str = ""  # This and `json_name` are spelled as in a .proto file, with their quotes.
    json_name: str = ""


_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_DETAILS = rf"[^,]*+(?:, oneof (\w+))?(?:, default ({_QUOTED}|[^,]+))?(?:, json ({_QUOTED}))?(?:, any bytes)?"


class Holds(Record):
    """The state of an element that has a declaration or a value, such as `int64 total` for a field number."""

    text: str

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> list[str]:
        """Return the name of the field that holds a number, or the names of the enum values that do."""
        if value := re.fullmatch(r"([\w, ]+) = -?\d+", self.text):
            return value[1].split(", ")
        return re.sub(r"map<[^<>]*+>", "map", self.text).partition(",")[0].split()[-1:]

    @property
    def details(self) -> FieldDetails:
        """Return the details of the field that holds a number."""
        found = re.fullmatch(_DETAILS, re.sub(r"^map<[^<>]*+>", "map", self.text))
        return FieldDetails(*found.groups("")) if found else FieldDetails()


State = Status | Holds

FREE, RESERVED, USED, GONE = Status.FREE, Status.RESERVED, Status.USED, Status.GONE
# The two states of a trait that has no value but its presence.
PRESENT, ABSENT = Holds("used"), Holds("gone")

_NUMBER_STATUSES = {"free": FREE, "reserved": RESERVED}
_NAME_STATUSES = {**_NUMBER_STATUSES, "used": USED}
_DECLARATION_STATUSES = {"gone": GONE}


def file_owner(import_name: str) -> str:
    """Return the key of a file's entries in the ledger. The key of a type or service is its full name."""
    return f"files/{import_name}"


def parse(element: str, before: str, after: str) -> tuple[Element, State, State]:
    """Read the element and the two states of a stored step.

    They are read together because the element decides whether a word such as `free` is a status or an option's value.
    """
    parsed: Element
    if re.fullmatch(r"-?[0-9]{1,10}", element):
        parsed, statuses = Number(int(element)), _NUMBER_STATUSES
    elif span := re.fullmatch(r"(-?[0-9]{1,10}) to (-?[0-9]{1,10}|max)", element):
        # Ledgers of format 1 write `max` for the end of a range if, and only if, it is -1.
        parsed, statuses = NumberRange(int(span[1]), -1 if span[2] == "max" else int(span[2])), _NUMBER_STATUSES
    elif element == "name":
        parsed, statuses = OwnName(), _DECLARATION_STATUSES
    elif element.startswith("name ") and before in _NAME_STATUSES and after in _NAME_STATUSES:
        parsed, statuses = MemberName(element.removeprefix("name ")), _NAME_STATUSES
    elif re.fullmatch(r"rpc \w+", element):
        parsed, statuses = RpcName(element.removeprefix("rpc ")), _DECLARATION_STATUSES
    else:
        parsed, statuses = Trait(element), {}
    return parsed, statuses.get(before) or Holds(before), statuses.get(after) or Holds(after)
