"""The rules, listed or explained."""

import json
import textwrap
from collections.abc import Sequence

from apigold.report.templating import environment
from apigold.rules.catalog import all_rules, rule_named
from apigold.rules.rule import Rule

_KEYS = ("id", "severity", "summary", "explanation", "remedy", "before", "after")


def render_rules(rule_ids: Sequence[str], format_name: str) -> str:
    """With no ids, all of them."""
    rules = list(map(rule_named, rule_ids or all_rules()))
    if format_name == "json":
        return (
            json.dumps(
                {"version": 1, "rules": [{key: getattr(rule, key) for key in _KEYS} for rule in rules]}, indent=2
            )
            + "\n"
        )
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
