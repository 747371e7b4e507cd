"""Every rule, gathered from the modules that define them."""

import importlib
import pkgutil
from functools import cache

from apigold import rules
from apigold.errors import ApigoldError, did_you_mean
from apigold.rules.change import Rule


@cache
def all_rules() -> dict[str, Rule]:
    modules = [
        importlib.import_module(f"{rules.__name__}.{found.name}") for found in pkgutil.iter_modules(rules.__path__)
    ]
    found = {rule.id: rule for module in modules for rule in vars(module).values() if isinstance(rule, Rule)}
    return dict(sorted(found.items()))


def rule_named(rule_id: str) -> Rule:
    if rule_id not in all_rules():
        raise ApigoldError(f"unknown rule {rule_id}{did_you_mean(rule_id, all_rules())}")
    return all_rules()[rule_id]
