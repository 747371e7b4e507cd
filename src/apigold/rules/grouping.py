"""One edit, told once: joining each change to the one that it follows from, by the ties that they declare."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import accumulate

from apigold.compare.change import Change
from apigold.compare.ties import Fact, Link

_LONGEST_LIST = 120


def grouped(changes: Sequence[Change]) -> list[Change]:
    """The same changes, each with the key of its edit. Every fact is visited once, so the cost is linear."""
    followers: dict[Fact, list[tuple[int, Link]]] = {}
    for index, change in enumerate(changes):
        for link in change.ties.follows:
            followers.setdefault(link.fact, []).append((index, link))
    placed: dict[int, Change] = {}
    namesakes: Counter[str] = Counter()
    for root in _likeliest_causes_first(changes):
        if root in placed:
            continue
        cause, placed_before = changes[root], len(placed)
        namesakes[key := f"{cause.rule}:{cause.symbol}"] += 1
        if namesakes[key] > 1:
            key += f":{namesakes[key]}"
        placed[root] = cause = cause._replace(edit=key)
        facts = deque(cause.ties.causes)
        while facts:
            for index, link in followers.pop(facts.popleft(), ()):
                if index not in placed:
                    placed[index] = changes[index]._replace(edit=key, joined_by=link)
                    facts += changes[index].ties.causes
        if len(placed) > placed_before + 1:
            placed[root] = cause._replace(message=cause.message + cause.ties.extent)
    return [placed[index] for index in range(len(changes))]


def _likeliest_causes_first(changes: Sequence[Change]) -> list[int]:
    """Those that nothing but their peers could explain come first. What is left at the end lies on a cycle."""
    caused = {fact for change in changes for fact in change.ties.causes}

    def rank(index: int) -> tuple[bool, bool]:
        ties = changes[index].ties
        is_explained = any(link.fact in caused and link.fact not in ties.causes for link in ties.follows)
        return is_explained, ties.is_secondary

    return sorted(range(len(changes)), key=rank)


def fix_of_edit(cause: Change, followers: Iterable[Change]) -> str | None:
    """The cause's own fix, and what it takes to settle these of its followers too."""
    items: dict[str, dict[str, None]] = {}
    # The cause's peers come first, since their advice refers back to its fix.
    for follower in sorted(followers, key=lambda change: not _is_a_peer(change)):
        link = follower.joined_by
        if link and link.advice and _subject(follower) != _subject(cause) and link.item != cause.symbol:
            items.setdefault(link.advice, {})[link.item or follower.fix or follower.symbol] = None
    parts = [_advice_for(advice, list(named)) for advice, named in items.items()]
    return "; ".join(filter(None, [cause.fix or cause.ties.fix, *parts])) or None


def _is_a_peer(change: Change) -> bool:
    return change.joined_by is not None and change.joined_by.fact in change.ties.causes


def _subject(change: Change) -> tuple[str, str]:
    """A member's fix settles all that follows for the member itself. A file's options each need their own."""
    return change.symbol, change.scope or change.rule


def _advice_for(advice: str, items: list[str]) -> str:
    """A long list is cut short, since a report names every finding anyway."""
    is_list_of_fixes = advice == "{}"
    room = _LONGEST_LIST * (4 if is_list_of_fixes else 1)
    fitting = max(sum(length <= room for length in accumulate(map(len, items))), 1)
    if (rest := len(items) - fitting) > 1:
        items = [*items[:fitting], f"likewise for {rest} more" if is_list_of_fixes else f"{rest} more"]
    if is_list_of_fixes:
        return "; ".join(items)
    return advice.replace("{}", items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}")
