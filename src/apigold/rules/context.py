"""What a rule may ask about the two schemas, beyond the elements it was handed."""

from collections.abc import Callable, Mapping
from functools import cached_property

from apigold.full_names import lineage, parent_of, qualified, simple_name
from apigold.ledger import NAME, Ledger, Retired, merge
from apigold.rules.change import Hop, Verdict
from apigold.schema.index import Schema

# Compares an old type with the differently named one that took its place, reached by this field or (None) an RPC.
ShapeJudge = Callable[["Context", str, str, Hop | None], Verdict]


class Context:
    def __init__(self, old: Schema, new: Schema, renames: Mapping[str, str], ledger: Ledger, judge: ShapeJudge) -> None:
        """`ledger` is keyed by new names."""
        self.old, self.new, self.renames, self.ledger = old, new, renames, ledger
        self._judge = judge

    def new_name(self, old_name: str) -> str:
        return renamed(old_name, self.renames)

    def old_name(self, new_name: str) -> str:
        return renamed(new_name, self._reversed)

    def replacement(self, old_type: str, new_type: str, hop: Hop | None) -> Verdict:
        return self._judge(self, old_type, new_type, hop)

    @cached_property
    def _reversed(self) -> dict[str, str]:
        return {new: old for old, new in self.renames.items()}


def renamed(full_name: str, renames: Mapping[str, str]) -> str:
    """What is nested in a renamed type goes with it."""
    for scope in lineage(full_name) if renames else ():
        if scope in renames:
            return renames[scope] + full_name[len(scope) :]
    return full_name


def in_renamed_scope(full_name: str, renames: Mapping[str, str]) -> str:
    return qualified(renamed(parent_of(full_name), renames), simple_name(full_name))


def carried(ledger: Ledger, renames: Mapping[str, str]) -> Ledger:
    """A renamed type takes its past along. The old name keeps it too, in case it is ever written again."""
    moved = {
        heir: tuple(entry for entry in entries if isinstance(entry, Retired) or entry.element != NAME)
        for owner, entries in ledger.items()
        if (heir := renamed(owner, renames)) != owner
    }
    return merge(ledger, moved) if moved else ledger
