"""Renders the output of `apigold rules`, which lists the rules or explains one of them."""

import json
import textwrap
from collections.abc import Sequence

from apigold.base.errors import ApigoldError, did_you_mean
from apigold.project.buf_rules import BUF_RULES, CATEGORY_LEVELS
from apigold.report.templating import environment
from apigold.rules.catalog import all_rules, rule_named
from apigold.rules.rule import Rule

_KEYS = ("id", "severity", "summary", "explanation", "remedy", "before", "after")


def render_rules(rule_ids: Sequence[str], format_name: str) -> str:
    """Describe the rules with these ids, or all rules if there are none. A name in capitals is one of buf's rules."""
    if rule_ids and rule_ids[0].isupper():
        return _equivalents(rule_ids[0], format_name)
    return _rendered(list(map(rule_named, rule_ids or all_rules())), format_name)


def _equivalents(buf_name: str, format_name: str) -> str:
    if buf_name in CATEGORY_LEVELS and format_name == "text":
        return f"buf's {buf_name} is `--level {CATEGORY_LEVELS[buf_name]}` here.\n"
    if buf_name not in BUF_RULES:
        raise ApigoldError(f"neither apigold nor buf has a rule {buf_name}{did_you_mean(buf_name, BUF_RULES)}")
    ours = BUF_RULES[buf_name].ours
    if format_name != "text":
        return _rendered(list(map(rule_named, ours)), format_name)
    if not ours:
        return f"apigold has no rule for buf's {buf_name}: it judges what such a change does to each field and enum.\n"
    return f"buf's {buf_name} is {' and '.join(ours)} here.\n\n" + _rendered(list(map(rule_named, ours)), format_name)


def _rendered(rules: Sequence[Rule], format_name: str) -> str:
    if format_name == "json":
        described = [{key: getattr(rule, key) for key in _KEYS} for rule in rules]
        return json.dumps({"version": 1, "rules": described}, indent=2) + "\n"
    if format_name == "markdown":
        return environment().get_template("rules.md.j2").render(rules=rules)
    if len(rules) == 1:
        return _explained(rules[0])
    width = max(len(rule.id) for rule in rules)
    return "".join(f"{rule.id:<{width}}  {rule.severity:<7}  {rule.summary}\n" for rule in rules)


def _explained(rule: Rule) -> str:
    parts = [f"{rule.id} ({rule.severity} by default)", textwrap.fill(f"{rule.summary}. {rule.explanation}", 100)]
    for title, body in (("Before", rule.before), ("After", rule.after), ("Remedy", textwrap.fill(rule.remedy, 96))):
        if body:
            parts.append(f"{title}:\n{textwrap.indent(body, '    ')}")
    return "\n\n".join(parts) + "\n"
