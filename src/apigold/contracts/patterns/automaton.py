"""A pattern as a finite automaton. It never backtracks, so no pattern can make it slow on a long string."""

from collections.abc import Iterable
from functools import lru_cache

from apigold.base import intervals
from apigold.base.intervals import Intervals
from apigold.contracts.patterns.syntax import (
    ANY_CHARACTER,
    Anchor,
    Characters,
    Choice,
    Regex,
    Repeat,
    UndecidedError,
    parsed,
)

# The nodes that the text so far can have led to. An empty state matches nothing, whatever follows.
State = frozenset[int]

_MOST_NODES = 50_000
_MOST_REMEMBERED_STEPS = 200_000
_MATCHED, _NOTHING_READ = 0, 1


class Automaton:
    """As in RE2, a pattern matches anywhere in the text unless it is anchored."""

    def __init__(self, tree: Regex) -> None:
        self._reads: dict[int, tuple[Intervals, int]] = {_MATCHED: (ANY_CHARACTER, _MATCHED)}
        self._anchors: dict[int, tuple[Anchor, int]] = {}
        self._skips: list[list[int]] = [[], []]
        self._steps: dict[tuple[State, int], State] = {}
        entry = self._build(tree, _MATCHED)
        if self._closure([entry]):  # It can start a match in the middle of the text.
            entry = self._build(Repeat(Characters(ANY_CHARACTER), 0, None), entry)
        self.start = self._closure([entry], at_start=True) | {_NOTHING_READ}
        self.classes = {codes for codes, _ in self._reads.values()}

    def step(self, state: State, code: int) -> State:
        if (state, code) not in self._steps:
            if len(self._steps) > _MOST_REMEMBERED_STEPS:
                self._steps.clear()
            reads = (self._reads[node] for node in state if node in self._reads)
            self._steps[state, code] = self._closure(to for codes, to in reads if intervals.contains(codes, code))
        return self._steps[state, code]

    def accepts(self, state: State) -> bool:
        return _MATCHED in self._closure(state, at_start=_NOTHING_READ in state, at_end=True)

    def matches(self, text: str) -> bool:
        state = self.start
        for character in text:
            state = self.step(state, ord(character))
        return self.accepts(state)

    def _closure(self, nodes: Iterable[int], at_start: bool = False, at_end: bool = False) -> State:
        """The nodes that are reached without reading, and that wait for a character or for the end."""
        pending, reached, waiting = list(nodes), set(), set()
        while pending:
            if (node := pending.pop()) in reached:
                continue
            reached.add(node)
            pending += self._skips[node]
            if node in self._reads:
                waiting.add(node)
            elif node in self._anchors:
                anchor, following = self._anchors[node]
                if at_start if anchor.at_start else at_end:
                    pending.append(following)
                elif not anchor.at_start:
                    waiting.add(node)
        return frozenset([_MATCHED] if _MATCHED in reached else waiting)

    def _node(self, *skips: int) -> int:
        if len(self._skips) > _MOST_NODES:
            raise UndecidedError
        self._skips.append(list(skips))
        return len(self._skips) - 1

    def _build(self, tree: Regex, following: int) -> int:
        """The node from which the tree is read on the way to `following`."""
        node = self._node()
        if isinstance(tree, Characters):
            self._reads[node] = tree.codes, following
        elif isinstance(tree, Anchor):
            self._anchors[node] = tree, following
        elif isinstance(tree, Choice):
            for sequence in tree.alternatives:
                entry = following
                for item in reversed(sequence):
                    entry = self._build(item, entry)
                self._skips[node].append(entry)
        else:
            self._skips[node].append(following)
            if tree.most is None:
                self._skips[node].append(self._build(tree.item, node))
            for _ in range(tree.least, tree.most or 0):
                node = self._node(following, self._build(tree.item, node))
            for _ in range(tree.least):
                node = self._build(tree.item, node)
        return node


@lru_cache(maxsize=256)
def automaton_of(pattern: str) -> Automaton | None:
    """None for a pattern that is too large, or uses what is not understood, such as `\\b` or `\\p{Greek}`."""
    try:
        return Automaton(parsed(pattern))
    except UndecidedError:
        return None
