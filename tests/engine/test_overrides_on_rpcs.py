"""An override on an RPC or a service reaches what the RPC sends and returns, and only ever makes it stricter."""

import pytest

SCHEMA = """message Query { map<string, Filter> filters = 1; }
message Filter { int32 limit = 1; Sort sort = 2; string hint = 3; }
enum Sort { NONE = 0; NEWEST = 1; }
message Page { Page next = 1; }
message Report { int32 rows = 1; string title = 2; }
service Shop { rpc List(Query) returns (Page); }
service Admin { rpc Audit(Report) returns (Report); }"""
CLIENT = 'severity."*" = "info"\n[[overrides]]\nsymbols = ["%s"]\nseverity."*" = "error"\n'
CALLED = {
    "a nested field is retyped": ("int32 limit", "string limit"),
    "a field is renamed but keeps its JSON name": ("limit = 1", 'most = 1 [json_name = "limit"]'),
    "a field is retired": ("string hint = 3;", 'reserved 3; reserved "hint";'),
    "an enum value is renumbered": ("NEWEST = 1", "NEWEST = 2"),
    "a type is renamed": ("Filter", "Where"),
    "the service is removed": ("service Shop { rpc List(Query) returns (Page); }", ""),
    "the package is renamed": ("message Query", "package store; message Query"),
}
NOT_CALLED = {
    "a field is retyped": ("int32 rows", "string rows"),
    "a field is retired": ("string title = 2;", 'reserved 2; reserved "title";'),
    "the service is removed": ("service Admin { rpc Audit(Report) returns (Report); }", ""),
}


def errors(project, config, edit):
    project.write("apigold.toml", config)
    after = SCHEMA.replace(*edit)
    after = f"package store; {after.replace('package store;', '')}" if "package store" in after else after
    return {finding["symbol"] for finding in project.diff(SCHEMA, after) if finding["severity"] == "error"}


@pytest.mark.parametrize("edit", CALLED)
def test_a_client_hears_of_every_break_in_what_it_calls(project, edit):
    assert errors(project, CLIENT % "shop.Shop.List", CALLED[edit]) == {"shop.Shop.List"}


@pytest.mark.parametrize("edit", NOT_CALLED)
def test_a_client_hears_of_no_other_break(project, edit):
    assert errors(project, CLIENT % "shop.Shop", NOT_CALLED[edit]) == set()


@pytest.mark.parametrize(
    ("top", "setting", "edit"),
    [
        ('level = "wire"', 'level = "source"', CALLED["a field is retired"]),
        ('level = "wire"', 'level = "json"', ("limit", "most")),
        ("", 'severity.field-added = "error"', ("string hint = 3;", "string hint = 3; bool all = 4;")),
        ('severity."*" = "warning"', 'severity."*" = "error"', CALLED["a type is renamed"]),
    ],
)
def test_each_setting_of_a_service_reaches_its_types(project, top, setting, edit):
    assert errors(project, f'{top}\n[[overrides]]\nsymbols = ["shop.Shop"]\n{setting}', edit) == {"shop.Shop.List"}


def test_a_use_of_a_service_reaches_its_types(project):
    config = 'level = "wire"\n[[overrides]]\nsymbols = ["shop.Shop"]\nused-as = ["strict-json"]'
    assert errors(project, config, CALLED["a field is retired"]) == {"shop.Filter.hint"}


def test_an_exempt_service_does_not_exempt_its_types(project):
    config = '[[overrides]]\nsymbols = ["shop.Admin"]\nseverity."*" = "info"'
    assert errors(project, config, NOT_CALLED["a field is retyped"]) == {"shop.Report.rows"}


def test_a_language_that_is_ruled_out_stays_so(project):
    edit = ("string hint = 3;", "string hint = 3; int32 sort_value = 4;")
    assert errors(project, 'languages = ["java"]\n' + CLIENT % "shop.Shop", edit) == {"shop.Shop.List"}
    project.write("apigold.toml", 'languages = ["go"]\n' + CLIENT % "shop.Shop")
    project.run("diff", "before", "after").expect(0)


def test_one_acceptance_covers_the_type_and_the_rpc(branch):
    branch.write("apigold.toml", 'sources = ["proto"]\n' + CLIENT % "shop.Shop.List")
    branch.schema("proto", SCHEMA)
    branch.run("--update").expect(0)
    base = branch.commit()
    branch.schema("proto", SCHEMA.replace(*CALLED["a field is retired"]))
    branch.run("--against", base).expect(1, "shop.Shop.List takes shop.Filter through shop.Query")
    branch.run("--update", "--against", base, "--accept", "We never set it").expect(0)
    branch.run("--against", base).expect(0, "We never set it")
