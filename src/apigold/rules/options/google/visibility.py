"""The rule for `google.api` visibility labels, which hide an element from some consumers."""

from collections.abc import Iterator

from apigold.base.breaks import SOURCE
from apigold.base.text_tree import child, scalar
from apigold.compare.change import Change
from apigold.compare.pair import OptionsPair
from apigold.rules.rule import Rule

_VISIBILITIES = tuple(
    f"[google.api.{element}_visibility]" for element in ("api", "method", "message", "field", "enum", "value")
)
_EXAMPLE = 'import "google/api/visibility.proto";\nmessage Order { string id = 1%s; }'

API_VISIBILITY_RESTRICTED = Rule(
    id="api-visibility-restricted",
    severity="error",
    summary="An element gains a `google.api` visibility restriction, or its restriction loses a label",
    explanation="It is left out of the API, and of OpenAPI documents, for consumers that have none of its labels.",
    remedy="Keep it visible to those who could see it.",
    before=_EXAMPLE % "",
    after=_EXAMPLE % ' [(google.api.field_visibility).restriction = "INTERNAL"]',
    explains=_VISIBILITIES,
)


@API_VISIBILITY_RESTRICTED.checks(OptionsPair)
def visibility_restricted(pair: OptionsPair) -> Iterator[Change]:
    for key in filter(pair.new.__contains__, _VISIBILITIES):
        old, new = (set(scalar(child(each, key), "restriction").replace(",", " ").split()) for each in pair.judged)
        if new and not (old and old <= new):
            was, now = (", ".join(sorted(labels)) or "everyone" for labels in (old, new))
            text, steps = f"was visible to {was}, and is now visible only to {now}", pair.trait("visibility", was, now)
            yield pair.change(text, SOURCE, f"keep it visible to {was}", steps=steps)
