"""Lets a change say which other changes belong to the same edit, so that a report can show them together.

A fact is a key that stands for something that happened to the schema, such as "field 3 of shop.Order changed hands". A
change lists the facts that it causes and the facts that it follows from. `rules/grouping.py` then puts each change in
the edit of a change that causes one of the facts that it follows from.
"""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from apigold.base.full_names import scope_chain

Fact = Hashable
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


class Link(NamedTuple):
    """A fact that a change follows from, with the advice to add to the edit's fix if the change joins that edit.

    The `{}` in `advice` is replaced by the list of the `item`s of all such changes. If `item` is empty, the change's
    own fix is used. `advice` is empty if fixing the cause fixes this change too.
    """

    fact: Fact
    advice: str = ""
    item: str = ""


class Links(NamedTuple):
    """The facts that one change causes, and the facts that it follows from."""

    causes: tuple[Fact, ...] = ()
    follows: tuple[Link, ...] = ()
    # If several changes share a fact, one that is not secondary is preferred as the edit's cause.
    is_secondary: bool = False
    # If this change becomes the cause of others, `extent` is appended to its message, and `fix` is its fallback fix.
    extent: str = ""
    fix: str | None = None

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
    return NO_LINKS.causing(dropped(scope) for name in type_names if name for scope in scope_chain(name))


def dropped(type_name: str) -> Fact:
    return "dropped", type_name


def needing(type_names: Iterable[str]) -> Links:
    """Return the links for an addition that uses these types, and so explains why they were added too."""
    return NO_LINKS.causing(needed(scope) for name in type_names if name for scope in scope_chain(name))


def needed(type_name: str) -> Fact:
    return "needed", type_name


def adding(member: str, type_names: Iterable[str] = ()) -> Links:
    """Return the links for a harmless new member, which uses these types."""
    return needing(type_names).following(added(member))


def added(member: str) -> Fact:
    """Return the fact that a field, enum value or RPC is new, which joins the findings about it into one edit."""
    return "added", member


def number_of(owner: str, number: int) -> Fact:
    """Return the fact that a number passed from one field or enum value to another."""
    return "number", owner, number


def taking(owner: str, number: int) -> Links:
    """Return the links for a member that took a number. The member's own fix is added to the fix of the edit."""
    return NO_LINKS.sharing(number_of(owner, number), "{}")


def oneof_shrunk(message: str, oneof: str) -> Fact:
    return "oneof_shrunk", message, oneof


def options_removed(file_name: str) -> Fact:
    """Return the fact that a file lost definitions of custom options."""
    return "options_removed", file_name


def undefined_in(enum_name: str) -> Fact:
    """Return the fact that validation rejects the numbers which this enum lost, so reserving them is no fix."""
    return "undefined", enum_name


def redeclared(field_name: str) -> Fact:
    """Return the fact that a field's type or label changed, so that the fix is to restore its whole declaration."""
    return "redeclared", field_name


def defaults_changed(file_name: str) -> Fact:
    """Return the fact that a file's syntax, edition or features changed, which its declarations inherit."""
    return "defaults", file_name


def inheriting(file_name: str, links: Links = NO_LINKS) -> Links:
    """Add a link that explains a change by a new syntax, edition or features in its file."""
    return links.following(defaults_changed(file_name), "likewise in {}", file_name)


def package_changed(file_name: str) -> Fact:
    return "package_changed", file_name


def words_replaced(scope: str, old: str, new: str) -> Fact:
    """Return a fact that is the same for all names or values that one search-and-replace changed.

    The fact consists of the first words that differ, so `OLD_RED` to `NEW_RED` matches `OLD_BLUE` to `NEW_BLUE`.
    """
    was, now = ([word.lower() for word in _WORD.findall(text)] for text in (old, new))
    start = next((i for i, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), min(len(was), len(now)))
    was, now = was[start:], now[start:]
    while was and now and was[-1] == now[-1]:
        del was[-1], now[-1]
    return "words_replaced", scope, tuple(was[:1]), tuple(now[:1])
