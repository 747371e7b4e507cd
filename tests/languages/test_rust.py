"""Edits that break Rust in ways of its own, and which projects hear of them."""

import pytest

RULE = "exhaustive-use-broken"
RUST = ("--language", "rust")
SERVICE = "message Order {} service Shop { rpc Get(Order) returns (Order); %s }"
STRUCT, ONEOF = "message Order { int64 total = 1; %s }", "message Order { oneof payment { string card = 1; %s } }"
CYCLE = "message Order { Line line = 1; } message Line { %s }"
CLASH = "message Order { oneof kind { int32 card = 1; } %s }"


def edit(project, schema, added):
    project.schema("before", schema % "")
    project.schema("after", schema % added)


def report(project, *arguments):
    return project.report("diff", "before", "after", *arguments)


def breaks(project, *arguments):
    return [(f["rule"], f["severity"]) for f in report(project, *arguments)["findings"] if f["breaks"]]


@pytest.mark.parametrize(
    ("schema", "added", "severity", "words"),
    [
        (STRUCT, "string note = 2;", "info", "a literal of `Order` must now set `note`"),
        (STRUCT, "oneof pay { int32 card = 2; int32 cash = 3; }", "info", "a literal of `Order` must now set `pay`"),
        (ONEOF, "string gift_card = 2;", "warning", "a match on `order::Payment` must now cover `GiftCard`"),
        ("enum State { STATE_NEW = 0; %s }", "STATE_PAID = 1;", "warning", "a match on `State` must now cover `Paid`"),
        (SERVICE, "rpc ListAll(Order) returns (stream Order);", "warning", "of `Shop` must now define `list_all`"),
    ],
)
def test_an_addition_is_listed_once_and_stays_a_minor_change(project, schema, added, severity, words):
    found = project.diff(schema % "", schema % added, *RUST)
    (listed,) = (finding for finding in found if finding["breaks"])
    assert (listed["rule"], listed["severity"], listed["languages"]) == (RULE, severity, ["rust"])
    assert words in listed["message"]
    assert len({finding["edit"] for finding in found if finding["symbol"] == listed["symbol"]}) == 1
    assert report(project, *RUST)["bump"] == "minor"
    project.run("diff", "before", "after", *RUST).expect(0)


@pytest.mark.parametrize("arguments", [(), ("--language", "go")])
@pytest.mark.parametrize(
    ("schema", "added"),
    [
        (STRUCT, "string note = 2;"),
        (ONEOF, "string cash = 2;"),
        (CYCLE, "Order order = 1;"),
        (CLASH, "enum Kind { KIND_NONE = 0; }"),
        (SERVICE, "rpc Connect(Order) returns (Order);"),
    ],
)
def test_an_addition_is_safe_in_a_project_that_is_not_known_to_use_rust(project, schema, added, arguments):
    edit(project, schema, added)
    assert breaks(project, *RUST)
    assert not breaks(project, *arguments)


@pytest.mark.parametrize(
    ("name", "text", "uses_rust"),
    [
        ("apigold.toml", 'languages = ["go", "rust"]', True),
        ("buf.gen.yaml", "version: v2\nplugins: [{remote: buf.build/community/neoeinstein-prost, out: gen}]", True),
        ("buf.gen.yaml", "version: v2\nplugins: [{local: protoc-gen-rust, out: gen}]", False),
        ("Cargo.toml", '[dependencies]\nprost = "0.13"', True),
        ("Cargo.toml", '[workspace.dependencies.tonic]\nversion = "0.12"', True),
        ("Cargo.toml", '[dependencies]\nprostate = "1"\n# prost = "0.13"', False),
    ],
)
def test_a_project_is_known_to_use_rust_by_its_config_plugins_or_manifest(project, name, text, uses_rust):
    project.write(name, text)
    edit(project, CYCLE, "Order order = 1;")
    assert (("field-boxing-changed", "error") in breaks(project)) == uses_rust


@pytest.mark.parametrize("schema", [STRUCT, ONEOF])
def test_one_line_of_config_makes_the_addition_fail_until_it_is_accepted(project, schema):
    project.write("apigold.toml", f'languages = ["rust"]\nseverity.{RULE} = "error"')
    project.git("init", "-q")
    project.schema("proto", schema % "")
    project.run("--update").expect(0)
    project.commit()
    project.schema("proto", schema % "string note = 2;")
    project.run("--update").expect(1, RULE)
    project.run("--update", "--accept", "all callers are ours").expect(0)
    project.run("--against", "HEAD").expect(0)


def test_a_project_that_forbids_new_fields_still_does(project):
    project.write("apigold.toml", 'languages = ["rust"]\nseverity.field-added = "error"')
    edit(project, STRUCT, "string note = 2;")
    project.run("diff", "before", "after").expect(1)


def test_a_renamed_member_is_no_addition(project):
    found = project.diff(ONEOF % "string cash = 2;", ONEOF % "string coins = 2;", *RUST)
    assert RULE not in [finding["rule"] for finding in found]


def test_a_field_loses_its_box_when_the_cycle_is_opened(project):
    found = project.diff(CYCLE % "Order order = 1;", CYCLE % "repeated Order order = 1;", *RUST)
    (boxing,) = (finding for finding in found if finding["rule"] == "field-boxing-changed")
    assert boxing["message"] == "shop.Order.line loses a `Box` in Rust, because shop.Line no longer contains shop.Order"


@pytest.mark.parametrize(
    ("schema", "added", "clash"),
    [
        (SERVICE, "rpc Connect(Order) returns (Order);", "`ShopClient::connect` is declared twice"),
        (SERVICE, "rpc GET(Order) returns (Order);", "`ShopClient::get` is declared twice"),
        (SERVICE % "" + "%s", "message ShopClient { message Options {} }", "shop_client` is declared twice"),
    ],
)
def test_tonic_names_clash(project, schema, added, clash):
    edit(project, schema, added)
    assert any(clash in finding["message"] for finding in report(project, *RUST)["findings"])


def test_a_value_that_becomes_an_alias_is_one_finding_for_the_languages_with_real_enums(project):
    enum = "enum State { %s NEW = 0; %s PAID = 1; } message Order { State state = 1; }"
    found = project.diff(enum % ("", ""), enum % ("option allow_alias = true;", "DONE = 1;"))
    assert [(f["rule"], f["languages"]) for f in found if f["breaks"]] == [
        ("enum-value-renamed", ["java", "rust", "swift", "kotlin"])
    ]
