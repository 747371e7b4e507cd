"""Reports enum values that were renumbered while they changed their prefix, which would otherwise pass for renames."""

from collections.abc import Iterator

from apigold.base.breaks import BACKWARD, FORWARD, SOURCE
from apigold.compare.change import Change
from apigold.compare.edit_links import NO_LINKS
from apigold.compare.enums import MisnumberedValue
from apigold.rules import advice
from apigold.rules.enums.values import ENUM_VALUE_NUMBER_REUSED


@ENUM_VALUE_NUMBER_REUSED.checks(MisnumberedValue)
def renumbered_under_a_prefix(pair: MisnumberedValue) -> Iterator[Change]:
    enum, number, was = pair.enum, pair.number, pair.gone[0]
    text, steps = f"takes number {number}, which was {was}", []
    if former := enum.unprefixed.get(pair.name):
        steps.append(_putting_back(pair, pair.name, enum.old.by_name[former].number))
    else:
        steps.append(advice.leaving_number(pair.numbering, pair.name))
    if successor := enum.prefixed.get(was):
        moved_to = enum.new.by_name[successor].number
        text += f" (now {successor} = {moved_to})"
        # On a number that the old version used, the successor has a finding and a fix of its own.
        if moved_to not in enum.old.names_at:
            steps.append(_putting_back(pair, successor, number))
        if enum.new.values[0].name == pair.name:
            steps.append(f"declare {successor} first")
    else:
        steps.append(f"restore `{was} = {number};`")
    links = NO_LINKS.sharing(("renumbered under a prefix", enum.symbol), "{}")
    breaks = BACKWARD | FORWARD | SOURCE
    yield pair.change(text, breaks, ", and ".join(steps), retires=enum.retirements([number]), links=links)


def _putting_back(pair: MisnumberedValue, name: str, number: int) -> str:
    return f"put {name} back on number {number}{advice.unreserving(pair.numbering, number)}"
