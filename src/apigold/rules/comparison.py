"""The way in to the rules: two versions of a schema in, every change out."""

from collections.abc import Mapping
from typing import NamedTuple

from apigold.compare.change import Change
from apigold.compare.schemas import Question, SchemaPair
from apigold.ledger.entries import Retirement, Step
from apigold.rules.checking import changes_in
from apigold.rules.folding import without_repeats
from apigold.rules.grouping import grouped
from apigold.rules.languages.attribution import attribute_languages
from apigold.rules.replacement import compare_shapes
from apigold.rules.used_as.linking import with_uses_joined


class Comparison(NamedTuple):
    """`renames` has the new names of types, and `moves` those of files."""

    pair: SchemaPair
    changes: tuple[Change, ...]
    renames: Mapping[str, str]
    moves: Mapping[str, str]
    silent_retirements: tuple[Retirement, ...]  # Numbers that left with no change of their own.
    loosenings: tuple[Step, ...]  # Contracts that now allow all they did, or more.


def compare(question: Question) -> Comparison:
    pair = SchemaPair(question, compare_shapes)
    found = list(changes_in(pair))
    loosenings = tuple(step for change in found if change.is_loosening for step in change.steps)
    reported = [change for change in found if not change.is_loosening]
    reported, languages = attribute_languages(reported, pair)
    reported = [change._replace(languages=languages[change.key]) for change in reported]
    changes = tuple(grouped(with_uses_joined(without_repeats(reported))))
    return Comparison(pair, changes, pair.schemas.renames, pair.moves, pair.retirements_of_groups, loosenings)
