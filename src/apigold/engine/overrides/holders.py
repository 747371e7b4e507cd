"""An exemption does not reach the data of a stable message that holds the exempt type."""

from collections import deque
from collections.abc import Callable

from apigold.base.breaks import damages_data, without_level
from apigold.base.full_names import lineage
from apigold.base.results import SEVERITIES
from apigold.compare.change import Change
from apigold.compare.pair import Schemas
from apigold.compare.usage import lasting_holders
from apigold.schema.model import Field

_MOST_NAMED = 3


def on_stable_holder(change: Change, schemas: Schemas, severity_of: Callable[[Change], str]) -> Change | None:
    """The change once more, as one of the nearest field that holds its type and for which it is graver."""
    breaks = without_level(change.breaks, "source")  # The held type's generated code is its own affair.
    is_about_type = damages_data(breaks) or change.scope in lineage(change.symbol)
    held = schemas.new.type(change.scope) if breaks and change.scope and is_about_type else None
    if held is None:
        return None

    def moved_to(symbol: str, file: str, scope: str) -> Change:
        moved = change._replace(symbol=symbol, file=file, scope=scope, breaks=breaks)
        return moved._replace(at=None, former=None, retires=(), languages=(), old_symbol="")

    def rank(moved: Change) -> int:
        return SEVERITIES.index(severity_of(moved))

    def is_exempt(type_name: str, file: str) -> bool:
        """A stable type answers for its own exempt members, so nothing that holds it is asked."""
        return rank(moved_to(type_name, file, "")) >= own_rank

    own_rank = rank(change)
    if own_rank == 0 or not is_exempt(held.full_name, held.file.name):
        return None
    stable: list[tuple[Change, Field]] = []
    pending, seen = deque([held.full_name]), {held.full_name}
    while pending:
        for _, field in lasting_holders(pending.popleft(), schemas):
            moved = moved_to(field.full_name, field.file.name, field.owner)
            if rank(moved) < own_rank:
                stable.append((moved, field))
            elif field.owner not in seen and is_exempt(field.owner, field.file.name):
                seen.add(field.owner)
                pending.append(field.owner)
    if not stable:
        return None
    first, field = min(stable, key=lambda found: rank(found[0]))
    others = [moved.symbol for moved, _ in stable if moved is not first]
    way = "" if field.value.type_name == held.full_name else f" through {field.value.type_name}"
    message = f"{first.symbol} holds {held.full_name}{way}{_as_do(others)}, and {change.message}"
    # It is an edit of its own, so that a report leads with the error and not with the exempt change.
    return first._replace(message=message, edit=f"{change.edit}:{change.symbol}:{first.symbol}", joined_by=None)


def _as_do(others: list[str]) -> str:
    if not others:
        return ""
    more = f", and {len(others) - _MOST_NAMED} more" if len(others) > _MOST_NAMED else ""
    return f" (as {'does' if len(others) == 1 else 'do'} {', '.join(others[:_MOST_NAMED])}{more})"
