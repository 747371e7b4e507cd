"""What a rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from apigold.compare.change import Change
from apigold.compare.pair import Pair

AnyPair = TypeVar("AnyPair", bound=Pair)
Check = Callable[[AnyPair], Iterable[Change]]

# Topics of harmless changes that a break of the same symbol can explain. An option's key is a topic too.
ADDITION, SPELLING = "the addition", "the spelling"
# What a rule explains if it judges a declaration by its effect, however that was written.
DECLARATION = (
    ADDITION,
    SPELLING,
    "features",
    "packed",
    "ctype",
    "jstype",
    "allow_alias",
    "message_set_wire_format",
    "idempotency_level",
    "no_standard_descriptor_accessor",
)
# Topics that are about a whole type or service. The first is dropped if anything in it breaks, and the second if
# anything at all is said of it.
LAYOUT, LAST_RESORT = "the layout", "anything"


@dataclass(frozen=True, kw_only=True)
class Rule:
    """`before` and `after` are proto3 in package `shop` unless they say otherwise; `// file: NAME` starts a file."""

    id: str
    severity: str
    summary: str
    explanation: str
    remedy: str
    before: str
    after: str
    example_settings: str = ""  # What `apigold.toml` must say for the example to show the rule.
    explains: tuple[str, ...] = ()  # The topics that need no finding of their own beside one of this rule's.
    about_calls: bool = False  # Its breaks with no direction hit deployed callers, not the safety of numbers and names.
    at_any_level: bool = False  # Its breaks count whatever `level` is.
    warns_below_source: bool = False  # At the levels `wire` and `json` it is a warning, whatever it breaks.
    registered: list[tuple[type[Pair], Check[Any]]] = field(default_factory=list, compare=False)

    def checks(self, kind: type[AnyPair]) -> Callable[[Check[AnyPair]], Check[AnyPair]]:
        """A decorator: the function is given every pair of this kind, and what it yields is this rule's."""

        def register(check: Check[AnyPair]) -> Check[AnyPair]:
            self.registered.append((kind, check))
            return check

        return register
