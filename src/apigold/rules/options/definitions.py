"""The rule for the definition of a custom option, on which other people's schemas and programs rely."""

from collections.abc import Iterator

from apigold.base.breaks import SOURCE
from apigold.base.text_tree import scalar, scalars
from apigold.compare.change import Change
from apigold.compare.messages import FieldPair
from apigold.rules.rule import Rule
from apigold.schema.model import Field

_EXAMPLE = """import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions { string column = 50000%s; }"""
# For each of the messages that hold options, the value of `targets` for the declarations that have it.
_TARGETS = {
    f"google.protobuf.{kind.title().replace('_', '')}Options": f"TARGET_TYPE_{kind}"
    for kind in ("FILE", "EXTENSION_RANGE", "MESSAGE", "FIELD", "ONEOF", "ENUM", "SERVICE", "METHOD")
} | {"google.protobuf.EnumValueOptions": "TARGET_TYPE_ENUM_ENTRY"}

OPTION_DEFINITION_NARROWED = Rule(
    id="option-definition-narrowed",
    severity="error",
    summary="A custom option gets source retention, or fewer `targets`",
    explanation="protoc leaves an option with source retention out of generated code, so programs read it as unset. "
    "It refuses a schema that sets an option outside its `targets`.",
    remedy="Keep the definition as it was, and define a new option.",
    before=_EXAMPLE % "",
    after=_EXAMPLE % " [retention = RETENTION_SOURCE]",
    explains=("retention", "targets"),
)


@OPTION_DEFINITION_NARROWED.checks(FieldPair, when=lambda pair: pair.old.node != pair.new.node and not pair.is_imported)
def definition_narrowed(pair: FieldPair) -> Iterator[Change]:
    was, now = (scalar(field.options, "retention", "RETENTION_RUNTIME") for field in (pair.old, pair.new))
    if now == "RETENTION_SOURCE" != was:
        text = "now has source retention, so programs no longer see the option"
        yield pair.change(text, SOURCE, "remove its `retention`", steps=pair.trait("retention", was, now))
    before, after = _targets(pair.old), _targets(pair.new)
    if lost := sorted(before - after):
        steps = pair.trait("targets", " ".join(sorted(before)), " ".join(sorted(after)) or "none")
        text = f"can no longer be set on {', '.join(lost)}"
        yield pair.change(text, SOURCE, "restore its `targets`", steps=steps)


def _targets(field: Field) -> set[str]:
    """Return the kinds of declaration on which the option can be set. A message may serve as an option of any kind."""
    possible = {_TARGETS[field.owner]} if field.owner in _TARGETS else set(_TARGETS.values())
    return possible.intersection(scalars(field.options, "targets") or possible)
