"""What a ledger step is about, and the states that it goes between.

`str()` of each is its stored spelling, and `parse` reads that back. Stored ledgers depend on both.
"""

import enum
import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Number:
    """A field's or enum value's number."""

    value: int

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True, slots=True)
class NumberRange:
    """Reserved numbers that are too many for a step each. Both ends count."""

    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


@dataclass(frozen=True, slots=True)
class Name:
    """A field's or enum value's name."""

    value: str

    def __str__(self) -> str:
        return f"name {self.value}"


@dataclass(frozen=True, slots=True)
class Method:
    name: str

    def __str__(self) -> str:
        return f"rpc {self.name}"


@dataclass(frozen=True, slots=True)
class OwnName:
    """The full name of the type, service or file itself, so that one rename chains to the next."""

    def __str__(self) -> str:
        return "name"


@dataclass(frozen=True, slots=True)
class Trait:
    """Anything else that has a value: an option, an enum's openness, the file that a type is in."""

    label: str

    def __str__(self) -> str:
        return self.label


Element = Number | NumberRange | Name | Method | OwnName | Trait


class Status(enum.Enum):
    """A number is free, reserved or held; a name is free, reserved or used; an RPC or an own name is gone or held."""

    FREE = "free"
    RESERVED = "reserved"
    USED = "used"
    GONE = "gone"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, slots=True)
class Holds:
    """The declaration or value that an element has, such as `int64 total`."""

    text: str

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> list[str]:
        """For what a number holds: the field's name, or the enum value's names."""
        if value := re.fullmatch(r"([\w, ]+) = -?\d+", self.text):
            return value[1].split(", ")
        return re.sub(r"map<.*?>", "map", self.text).partition(",")[0].split()[-1:]


State = Status | Holds

FREE, RESERVED, USED, GONE = Status.FREE, Status.RESERVED, Status.USED, Status.GONE
# The values of a trait that is either there or not.
PRESENT, ABSENT = Holds("used"), Holds("gone")

_OF_NUMBERS = {"free": FREE, "reserved": RESERVED}
_OF_NAMES = {**_OF_NUMBERS, "used": USED}
_OF_DECLARATIONS = {"gone": GONE}


def file_owner(import_name: str) -> str:
    """What a file's entries are kept under. A type's or service's are kept under its full name."""
    return f"files/{import_name}"


def parse(element: str, before: str, after: str) -> tuple[Element, State, State]:
    """The three are read together, because the element decides whether `free` is a status or just a value."""
    parsed: Element
    if re.fullmatch(r"-?[0-9]{1,10}", element):
        parsed, statuses = Number(int(element)), _OF_NUMBERS
    elif span := re.fullmatch(r"(-?[0-9]{1,10}) to (-?[0-9]{1,10}|max)", element):
        # Format 1 was released with `max` written for a range that ends at -1, and for no other.
        parsed, statuses = NumberRange(int(span[1]), -1 if span[2] == "max" else int(span[2])), _OF_NUMBERS
    elif element == "name":
        parsed, statuses = OwnName(), _OF_DECLARATIONS
    elif element.startswith("name ") and before in _OF_NAMES and after in _OF_NAMES:
        parsed, statuses = Name(element.removeprefix("name ")), _OF_NAMES
    elif re.fullmatch(r"rpc \w+", element):
        parsed, statuses = Method(element.removeprefix("rpc ")), _OF_DECLARATIONS
    else:
        parsed, statuses = Trait(element), {}
    return parsed, statuses.get(before) or Holds(before), statuses.get(after) or Holds(after)
