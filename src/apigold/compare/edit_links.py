"""Lets a change say which other changes belong to the same edit, so that a report can show them together.

A fact is a key that stands for something that happened to the schema, such as "field 3 of shop.Order changed hands". A
change lists the facts that it causes and the facts that it follows from. `rules/grouping.py` then puts each change in
the edit of a change that causes one of the facts that it follows from.
"""

import enum
import re
import sys
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import NamedTuple

from apigold.base.full_names import scope_chain

Fact = Hashable
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


class FactKind(enum.StrEnum):
    """The kinds of fact that connect different rules. Such a fact is a tuple of its kind and of its subject."""

    ADDED = enum.auto()  # A field, enum value or RPC is new.
    NEEDED = enum.auto()  # A type is used by something new.
    DROPPED = enum.auto()  # A type lost one of its users.
    NUMBER_PASSED = enum.auto()  # A type's number passed from one field or enum value to another.
    ONEOF_SHRUNK = enum.auto()  # A message's oneof lost a field.
    REDECLARED = enum.auto()  # A field's type or label changed, so the fix is to restore its whole declaration.
    UNDEFINED = enum.auto()  # Validation rejects the numbers that an enum lost, so reserving them is no fix.
    NAME_FREED = enum.auto()  # An element's removal or rename changes the generated identifiers of another.
    DEFAULTS_CHANGED = enum.auto()  # A file's syntax, edition or features changed, which its declarations inherit.
    OPTIONS_REMOVED = enum.auto()  # A file lost definitions of custom options.
    PACKAGE_CHANGED = enum.auto()  # A file has another package.
    FILE_GONE = enum.auto()
    PACKAGE_GONE = enum.auto()


class Link(NamedTuple):
    """A fact that a change follows from, with the advice to add to the edit's fix if the change joins that edit.

    The `{}` in `advice` is replaced by the list of the `item`s of all such changes. If `item` is empty, the change's
    own fix is used. `advice` is empty if fixing the cause fixes this change too.
    """

    fact: Fact
    advice: str = ""
    item: str = ""


class Links(NamedTuple):
    """How one change relates to others: the facts that it causes and follows from, and the changes that it hides."""

    causes: tuple[Fact, ...] = ()
    follows: tuple[Link, ...] = ()
    # If several changes share a fact, one that is not secondary is preferred as the edit's cause.
    is_secondary: bool = False
    # If this change becomes the cause of others, `extent` is appended to its message, and `fix` is its fallback fix.
    extent: str = ""
    fix: str | None = None
    topic: str | None = None  # What a harmless change is about. A break that `explains` the topic hides the change.
    explains: tuple[str, ...] | None = None  # The topics that this change explains, in place of the rule's.
    batch: Hashable | None = None  # A report shows the edits whose causes have the same batch under one heading.
    joint_fix: str | None = None  # One fix for several members of a type or service. See `rules/joint_advice.py`.

    def causing(self, facts: Iterable[Fact]) -> "Links":
        return self._replace(causes=(*self.causes, *facts))

    def following(self, fact: Fact, advice: str = "", item: str = "") -> "Links":
        return self._replace(follows=(*self.follows, Link(fact, advice, item)))

    def sharing(self, fact: Fact, advice: str = "", item: str = "") -> "Links":
        """Both cause the fact and follow from it, so that all changes that share the fact form one edit."""
        return self.causing([fact]).following(fact, advice, item)


NO_LINKS = Links()


def dropping(type_names: Iterable[str]) -> Links:
    """Return the links for a change that stops using these types, and so explains their removal."""
    return NO_LINKS.causing(fact for name in type_names if name for fact in _facts_about(name, FactKind.DROPPED))


def needing(type_names: Iterable[str]) -> Links:
    """Return the links for an addition that uses these types, and so explains why they were added too."""
    return NO_LINKS.causing(fact for name in type_names if name for fact in _facts_about(name, FactKind.NEEDED))


@lru_cache(4096)
def _facts_about(name: str, kind: FactKind) -> tuple[Fact, ...]:
    """Return a fact for the type and for each scope around it. Changes share these, to save memory in a large diff."""
    return tuple((kind, sys.intern(scope)) for scope in scope_chain(name))


def adding(member: str, type_names: Iterable[str] = ()) -> Links:
    """Return the links for a harmless new member, which uses these types."""
    return needing(type_names).following((FactKind.ADDED, member))


def taking(owner: str, number: int) -> Links:
    """Return the links for a member that took a number. The member's own fix is added to the fix of the edit."""
    return NO_LINKS.sharing((FactKind.NUMBER_PASSED, owner, number), "{}")


def inheriting(file_name: str, links: Links = NO_LINKS) -> Links:
    """Add a link that explains a change by a new syntax, edition or features in its file."""
    return links.following((FactKind.DEFAULTS_CHANGED, file_name), "likewise in {}", file_name)


def words_replaced(scope: str, old: str, new: str) -> Fact:
    """Return a fact that is the same for all names or values that one search-and-replace changed.

    The fact consists of the first words that differ, so `OLD_RED` to `NEW_RED` matches `OLD_BLUE` to `NEW_BLUE`.
    """
    was, now = ([word.lower() for word in re.findall(_WORD, text)] for text in (old, new))
    start = next((i for i, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), min(len(was), len(now)))
    was, now = was[start:], now[start:]
    while was and now and was[-1] == now[-1]:
        del was[-1], now[-1]
    return "words_replaced", scope, tuple(was[:1]), tuple(now[:1])
