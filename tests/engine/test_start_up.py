"""What a small run imports, since imports take most of its time."""

import sys

from support import spawn


def test_a_break_in_a_schema_without_validation_options_imports_no_model_of_constraints(shop):
    shop.order("string total = 1; string note = 2;")
    script = "import sys; from apigold.cli import main; main([]); print(*sys.modules)"
    modules = spawn(sys.executable, "-c", script).expect(0, "field-type-changed").out.split()
    assert "apigold.rules.options.validation.checks" in modules
    assert "apigold.contracts.validation.constraints" not in modules
