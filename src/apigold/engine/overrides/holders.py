"""An exemption does not reach the data of a stable message that holds the exempt type."""

from collections import deque
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from apigold.base.breaks import Breaks, damages_data, without_level
from apigold.base.full_names import lineage
from apigold.base.results import SEVERITIES
from apigold.compare.change import Change
from apigold.compare.pair import Schemas
from apigold.compare.usage import lasting_holders
from apigold.schema.model import Field

_MOST_NAMED = 3


class _Kind(NamedTuple):
    """All that the settings decide a change's severity by, apart from where it is."""

    rule: str
    breaks: Breaks
    severity: str
    is_source_watched: bool
    severity_if_unwatched: str

    def at(self, symbol: str, file: str) -> Change:
        return Change(symbol=symbol, file=file, message="", steps=(), **self._asdict())


class _Stable(NamedTuple):
    """A field for which a break is graver than for the type that it holds. A lower `rank` is graver."""

    rank: int
    field: Field


class StableHolders:
    """Many changes ask the same of the same holders, so the answers are kept for each kind of change."""

    def __init__(self, schemas: Schemas, severity_of: Callable[[Change], str]) -> None:
        self._schemas, self._severity_of = schemas, severity_of
        self._nearest, self._direct = cache(self._find_nearest), cache(self._find_direct)

    def change_for(self, change: Change) -> Change | None:
        """The change once more, as one of the nearest field that holds its type and for which it is graver."""
        breaks = without_level(change.breaks, "source")  # The held type's generated code is its own affair.
        is_about_type = damages_data(breaks) or change.scope in lineage(change.symbol)
        held = self._schemas.new.type(change.scope) if breaks and change.scope and is_about_type else None
        if held is None:
            return None
        kind = _Kind(change.rule, breaks, change.severity, change.is_source_watched, change.severity_if_unwatched)
        own_rank = self._rank(change)
        if own_rank == 0 or not self._is_exempt(kind, own_rank, held.full_name, held.file.name):
            return None
        field, others = self._nearest(kind, own_rank, held.full_name)
        if field is None:
            return None
        way = "" if field.value.type_name == held.full_name else f" through {field.value.type_name}"
        return _moved_to(field, change)._replace(
            message=f"{field.full_name} holds {held.full_name}{way}{others}, and {change.message}",
            breaks=breaks,
            # It is an edit of its own, so that a report leads with the error and not with the exempt change.
            edit=f"{change.edit}:{change.symbol}:{field.full_name}",
            joined_by=None,
        )

    def _find_nearest(self, kind: _Kind, own_rank: int, held: str) -> tuple[Field | None, str]:
        """The stable field for which it is gravest, and words that name the others."""
        stable: list[_Stable] = []
        pending, seen = deque([held]), {held}
        while pending:
            found, exempt_owners = self._direct(kind, own_rank, pending.popleft())
            stable += found
            for owner in exempt_owners:
                if owner not in seen:
                    seen.add(owner)
                    pending.append(owner)
        if not stable:
            return None, ""
        first = min(stable, key=lambda found: found.rank)
        return first.field, _as_do([other.field.full_name for other in stable if other is not first])

    def _find_direct(self, kind: _Kind, own_rank: int, held: str) -> tuple[list[_Stable], list[str]]:
        """The stable fields that have the type, and the exempt messages that do."""
        stable, exempt_owners = [], []
        for _, field in lasting_holders(held, self._schemas):
            rank = self._rank(kind.at(field.full_name, field.file.name)._replace(scope=field.owner))
            if rank < own_rank:
                stable.append(_Stable(rank, field))
            elif self._is_exempt(kind, own_rank, field.owner, field.file.name):
                exempt_owners.append(field.owner)
        return stable, exempt_owners

    def _is_exempt(self, kind: _Kind, own_rank: int, type_name: str, file: str) -> bool:
        """A stable type answers for its own exempt members, so nothing that holds it is asked."""
        return self._rank(kind.at(type_name, file)) >= own_rank

    def _rank(self, change: Change) -> int:
        return SEVERITIES.index(self._severity_of(change))


def _moved_to(field: Field, change: Change) -> Change:
    moved = change._replace(symbol=field.full_name, file=field.file.name, scope=field.owner)
    return moved._replace(at=None, former=None, retires=(), languages=(), old_symbol="")


def _as_do(others: list[str]) -> str:
    if not others:
        return ""
    more = f", and {len(others) - _MOST_NAMED} more" if len(others) > _MOST_NAMED else ""
    return f" (as {'does' if len(others) == 1 else 'do'} {', '.join(others[:_MOST_NAMED])}{more})"
