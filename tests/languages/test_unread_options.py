"""An edit of a file option skips the language models only if none of them reads that option."""

import pytest
from google.protobuf.descriptor_pb2 import FileOptions

from apigold.languages.affixes import _samples
from apigold.languages.models import MODELS
from apigold.languages.screen import differ_in_modelled_options
from apigold.languages.unit import Unit
from apigold.schema.build import build_file, build_message


def generated(unit, file):
    messages = [build_message(each.full_name, each.node, file, file.features, False) for each in unit.messages]
    unit = Unit(file, unit.schema, messages, unit.chosen)
    members = [scope for model in MODELS for each in unit.declarations for scope in model.scopes_of(each, unit)]
    return [*members, *(scope for model in MODELS for scope in model.top_level(unit))]


@pytest.mark.parametrize("value", ["true", "false", '"Acme"', "LITE_RUNTIME"])
def test_each_option_that_changes_generated_names_is_modelled(value):
    unit, effective = next(_samples()), []
    for option in FileOptions.DESCRIPTOR.fields_by_name:
        file = build_file(unit.file.name, unit.file.node | {"options": [{option: [value]}]})
        if generated(unit, file) != generated(unit, unit.file):
            effective.append(option)
            assert differ_in_modelled_options(unit.file, file), option
    assert "java_package" in effective


def test_a_custom_option_is_not_modelled():
    assert not differ_in_modelled_options(build_file("a", {}), build_file("a", {"options": [{"[acme.x]": ["1"]}]}))
