"""Finds every rule by importing the modules of this package, so that a new rule needs no registration."""

import importlib
import pkgutil
from functools import cache

from apigold import rules
from apigold.base.errors import ApigoldError, did_you_mean
from apigold.rules.rule import Rule


@cache
def in_source_order() -> list[Rule]:
    found: dict[str, Rule] = {}
    for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Rule):
                found.setdefault(value.id, value)
    return list(found.values())


@cache
def all_rules() -> dict[str, Rule]:
    """Return all rules by id, in alphabetical order."""
    return {rule.id: rule for rule in sorted(in_source_order(), key=lambda rule: rule.id)}


def rule_named(rule_id: str) -> Rule:
    if rule_id not in all_rules():
        raise ApigoldError(f"unknown rule {rule_id}{did_you_mean(rule_id, all_rules())}")
    return all_rules()[rule_id]
