"""How a change belongs with others: the facts that it brings about, and those that would explain it.

A change that follows a fact joins the edit of a change that causes it. Changes that are peers do both with one fact.
"""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from apigold.base.full_names import scope_chain

Fact = Hashable
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


class Link(NamedTuple):
    """What the edit's fix adds for a change that follows this fact: `advice`, with the `item` in a list at its `{}`.

    With no item, it is the change's own fix. There is no advice where the cause's own fix settles it.
    """

    fact: Fact
    advice: str = ""
    item: str = ""


class Ties(NamedTuple):
    causes: tuple[Fact, ...] = ()
    follows: tuple[Link, ...] = ()
    is_secondary: bool = False  # Among peers, it is the cause only if all are secondary.
    # These two apply if it is the cause and others follow: words to end its message, and a fix if it has none.
    extent: str = ""
    fix: str | None = None

    def causing(self, facts: Iterable[Fact]) -> "Ties":
        return self._replace(causes=(*self.causes, *facts))

    def following(self, fact: Fact, advice: str = "", item: str = "") -> "Ties":
        return self._replace(follows=(*self.follows, Link(fact, advice, item)))

    def sharing(self, fact: Fact, advice: str = "", item: str = "") -> "Ties":
        return self.causing([fact]).following(fact, advice, item)


NO_TIES = Ties()


def dropping(type_names: Iterable[str]) -> Ties:
    """For a change after which these types, and those around them, have one user fewer."""
    return NO_TIES.causing(dropped(scope) for name in type_names if name for scope in scope_chain(name))


def dropped(type_name: str) -> Fact:
    return "dropped", type_name


def needing(type_names: Iterable[str]) -> Ties:
    """For the addition of something that uses these types."""
    return NO_TIES.causing(needed(scope) for name in type_names if name for scope in scope_chain(name))


def needed(type_name: str) -> Fact:
    return "needed", type_name


def number_of(owner: str, number: int) -> Fact:
    """The number passes from one member of a message or enum to another."""
    return "number", owner, number


def taking(owner: str, number: int) -> Ties:
    return NO_TIES.sharing(number_of(owner, number), "{}")


def undefined_in(enum_name: str) -> Fact:
    """Validation refuses the numbers that the enum has lost, so the fix is to restore them and not to reserve them."""
    return "undefined", enum_name


def redeclared(field_name: str) -> Fact:
    """The field changes so that the fix is to restore its whole declaration."""
    return "redeclared", field_name


def handed_down(file_name: str) -> Fact:
    """The file has another syntax or other features, which its declarations inherit."""
    return "handed down", file_name


def inheriting(file_name: str, ties: Ties = NO_TIES) -> Ties:
    return ties.following(handed_down(file_name), "likewise in {}", file_name)


def repackaged(file_name: str) -> Fact:
    return "repackaged", file_name


def respelled(scope: str, old: str, new: str) -> Fact:
    """One search and replace gives every name or value that it touches the same fact: the first words that differ."""
    was, now = ([word.lower() for word in _WORD.findall(text)] for text in (old, new))
    start = next((i for i, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), min(len(was), len(now)))
    was, now = was[start:], now[start:]
    while was and now and was[-1] == now[-1]:
        del was[-1], now[-1]
    return "respelled", scope, tuple(was[:1]), tuple(now[:1])
