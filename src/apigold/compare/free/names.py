"""Names the new field that stands beside one whose type or label was changed, such as `total_v2` beside `total`."""

import re
from collections.abc import Iterable
from itertools import count

from apigold.base.full_names import simple_name
from apigold.ledger.entries import Entry, former_names
from apigold.schema.model import Message, Type


class SuccessorNames:
    """Offers names that clash with nothing in a message, in any language.

    Generators change a name's case and underscores, and add fixed words such as `has` or `Count`. None of those words
    contains a version. So a versioned name can only clash with one that has the same version, and only if one of the
    two contains the other.
    """

    def __init__(self, versions: Iterable[Type], entries: Iterable[Entry]) -> None:
        """Take every known version of the message, and its entries in the ledger."""
        names = [name for name, _ in former_names(entries)]
        for message in (each for each in versions if isinstance(each, Message)):
            names += [*message.reserved_names, *map(simple_name, (message.full_name, *message.nested))]
            for field in (*message.fields, *message.extensions):
                names += [field.name, field.json_name, field.oneof or ""]
        self._versioned = {plain for plain in map(_plain, names) if re.search(r"v\d", plain)}
        self._offered: dict[str, str] = {}

    def for_field(self, name: str) -> str:
        if name not in self._offered:
            versioned = re.fullmatch(r"(.+)_v(\d{1,9})", name)
            stem, first = (versioned[1], int(versioned[2]) + 1) if versioned else (name, 2)
            version = next(number for number in count(first) if self._is_free(stem, number))
            self._offered[name] = f"{stem}_v{version}"
        return self._offered[name]

    def _is_free(self, stem: str, version: int) -> bool:
        plain = _plain(f"{stem}_v{version}")
        return not any(plain in other or (f"v{version}" in other and other in plain) for other in self._versioned)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
