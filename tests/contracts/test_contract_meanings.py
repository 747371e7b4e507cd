"""Annotations whose text stays the same, or looks looser, while they come to refuse more."""

import pytest
from real_validator import Edit
from test_annotation_edits import RPC, in_own_package

from apigold.contracts.patterns.automaton import automaton_of

TIGHTENED, MAYBE = "validation-tightened", "validation-maybe-tightened"
RULE = "(buf.validate.field)"


def cel(expression, fields):
    return f'option (buf.validate.message).cel = {{ id: "x" expression: "{expression}" }}; {fields}'


def redeclared(template, before, after):
    return template.replace("@", before), template.replace("@", after)


def listed(before, rules, item="string"):
    return before, f"repeated {item} x = 1 [{RULE}.repeated = {{ {rules} }}];"


EITHER = cel("has(this.a) || has(this.b)", "@ int32 a = 1; @ int32 b = 2;")
NOT_BOTH = cel("!has(this.a) || !has(this.b)", "@ int32 a = 1; int32 b = 2;")
INNER = "message In { @ int32 n = 1; } "
ONE_OF = 'option (buf.validate.message).oneof = { fields: ["a", "b"] required: true }; @ int32 b = 2;'
REQUIRED = f"string x = 1 [{RULE}.required = true];"
# Each row is a message's body before and after, and the validation rule that reports it.
PROTOVALIDATE = [
    (*redeclared(EITHER, "optional", ""), MAYBE),
    (*redeclared(EITHER, "", "optional"), None),
    (*redeclared(NOT_BOTH, "optional", ""), None),
    (*redeclared(NOT_BOTH, "", "optional"), MAYBE),
    (*redeclared(cel("this.a < this.b", "@ int32 a = 1; int32 b = 2;"), "optional", ""), None),
    (*redeclared(cel("this.a < this.b", "@ a = 1; int32 b = 2;"), "int32", "int64"), None),
    (*redeclared(cel("this.a < this.b", "int32 @ = 1; int32 b = 2;"), "a", "c"), MAYBE),
    (*redeclared(cel("this.s != 'this.a' + this.s", "int32 @ = 1; string s = 2;"), "a", "c"), None),
    (*redeclared(cel("has(this.i.n)", INNER + "In i = 1;"), "optional", ""), MAYBE),
    (*redeclared(cel("this.i.all(e, has(e.n))", INNER + "repeated In i = 1;"), "optional", ""), MAYBE),
    (*redeclared(cel("has(this.i)", INNER + "In i = 1;"), "optional", ""), None),
    (*redeclared(INNER + f'In i = 1 [{RULE}.cel_expression = "has(this.n)"];', "optional", ""), MAYBE),
    (*redeclared(ONE_OF, "optional int32 a = 1;", "int32 a = 1;"), TIGHTENED),
    (*redeclared(ONE_OF, "int32 a = 1;", "optional int32 a = 1;"), None),
    (*listed("string x = 1;", "min_items: 1"), TIGHTENED),
    (*listed(REQUIRED, "min_items: 1 max_items: 1 unique: true"), None),
    (*listed(REQUIRED, "min_items: 2"), TIGHTENED),
    (*listed("string x = 1;", "items { string { min_len: 1 } }"), None),
    (*listed("optional string x = 1;", "items { string { min_len: 1 } }"), TIGHTENED),
    (*listed("int32 x = 1;", "items { int64 { lt: 9 } }", "int64"), TIGHTENED),
    (f"string x = 1 [{RULE}.string.max_len = 4];", f"bytes x = 1 [{RULE}.bytes.max_len = 4];", TIGHTENED),
    (f"string x = 1 [{RULE}.string.max_bytes = 4];", f"bytes x = 1 [{RULE}.bytes.max_len = 4];", None),
    (*redeclared(f'string x = 1 [{RULE}.string.pattern = "^a{{1,@}}$"];', "1000", "1001"), MAYBE),
    ("", f'optional string x = 1 [{RULE}.string.pattern = "^(?!a)"];', MAYBE),
    ("", rf'optional string x = 1 [{RULE}.string.pattern = "(?m)\\b\\p{{Han}}"];', None),
]


def test_a_rule_is_judged_with_the_declarations_that_it_reads(project):
    sides = ["\n".join(f"message M{n} {{ {row[side]} }}" for n, row in enumerate(PROTOVALIDATE)) for side in (0, 1)]
    edit = Edit(project, *sides)
    found = [finding for finding in edit.errors if finding["rule"] in (TIGHTENED, MAYBE)]
    expected = {(f"M{n}", rule) for n, (*_, rule) in enumerate(PROTOVALIDATE) if rule}
    assert {(finding["symbol"].split(".")[1], finding["rule"]) for finding in found} == expected
    for finding in found:
        if finding["rule"] == TIGHTENED:
            edit.check_witness(finding)


LIBRARY = """syntax = "proto2"; package %s; import "google/protobuf/descriptor.proto";
message Text {
  optional bool email = 1; optional bool hostname = 2; optional bool address = 3; optional bool ip = 4;
  optional bool ipv4 = 5; optional bool ipv6 = 6; optional bool uri = 7; optional bool uri_ref = 8;
  optional bool uuid = 9; optional uint64 min_len = 10;
}
message Real { optional double gte = 1; optional double const = 2; }
message Rules { optional Text string = 1; optional Real double = 2; optional string cel_expression = 3; }
extend google.protobuf.FieldOptions { optional Rules %s; }
extend google.protobuf.MessageOptions { optional Rules %s; }"""
IMPORTS = 'import "pgv.proto"; import "buf.proto";'
PGV, BUF = "(validate.rules).", f"{RULE}."


@pytest.fixture
def libraries(project):
    project.write("imported/pgv.proto", LIBRARY % ("validate", "rules = 50001", "unused = 50001"))
    project.write("imported/buf.proto", LIBRARY % ("buf.validate", "field = 50002", "message = 50002"))
    project.write("apigold.toml", 'import-paths = ["imported"]')
    return project


def moved(rule):
    return PGV + rule, BUF + rule


# Each row is a field's rule before and after, and a value that is newly refused, or None if there is none.
MOVES = [
    (*moved("string.email = true"), '"Ann <a@example.com>"'),
    (*moved("string.uri = true"), '"https://example.com/?ids[]=1"'),
    (*moved("string.uri_ref = true"), '"https://example.com/?ids[]=1"'),
    (*moved("string.hostname = true"), '"192.0.2.1"'),
    (*moved("string.address = true"), '"0"'),
    (*moved("string.ipv4 = true"), '"::ffff:a:a"'),
    (*moved("double.gte = 0"), "nan"),
    (*moved("string.ipv6 = true"), None),
    (*moved("string.ip = true"), None),
    (*moved("string.uuid = true"), None),
    (*moved("double.const = 1"), None),
    (BUF + "string.ip = true", PGV + "string.ip = true", '"::%a"'),
    (BUF + "string.hostname = true", PGV + "string.hostname = true", None),
    (BUF + "double.gte = 0", PGV + "double.gte = 0", None),
    (PGV + "string.uri = true", PGV + "string.uri_ref = true", None),
    (PGV + "string.email = true", PGV + "string.min_len = 1", None),
]


def test_one_name_means_different_things_in_the_two_libraries(libraries):
    def side(index):
        kinds = ["double" if "double" in row[0] else "string" for row in MOVES]
        return IMPORTS + "".join(f"message M{n} {{ {kinds[n]} x = 1 [{row[index]}]; }}" for n, row in enumerate(MOVES))

    errors = [finding for finding in libraries.diff(side(0), side(1)) if finding["severity"] == "error"]
    assert {finding["symbol"]: finding["witness"]["written"] for finding in errors} == {
        f"shop.M{n}.x": f"x: {refused}" for n, (*_, refused) in enumerate(MOVES) if refused
    }


DISTANT_HOLDER = f"""
// file: a.proto
{IMPORTS} import "b.proto";
message Order {{ option (buf.validate.message).cel_expression = "has(this.line.price.cents)"; Line line = 1; }}
// file: b.proto
import "c.proto"; message Line {{ Price price = 1; }}
// file: c.proto
message Price {{ @ int32 cents = 1; }}"""


def test_cel_is_checked_in_an_unchanged_file_that_holds_the_changed_message(libraries):
    found = libraries.diff(*redeclared(DISTANT_HOLDER, "optional", ""))
    assert [finding["symbol"] for finding in found if finding["rule"] == MAYBE] == ["shop.Order"]


@pytest.mark.parametrize(
    "versions",
    [
        redeclared(DISTANT_HOLDER, "optional", ""),
        redeclared(IMPORTS + "message M { string x = 1 [@string.email = true]; }", PGV, BUF),
        redeclared(
            IMPORTS + f"message M {{ string x = 1 [{PGV}string = {{ min_len: 2 ip: true }}, {BUF}string = {{ @ }}]; }}",
            "min_len: 2",
            "min_len: 2 ip: true",
        ),
    ],
    ids=["presence", "library", "second library"],
)
def test_a_tightening_under_the_same_text_can_be_accepted(libraries, versions):
    libraries.write("apigold.toml", 'sources = ["proto"]\nimport-paths = ["imported"]\nlevel = "wire"')
    libraries.git("init", "-q")
    libraries.schema("proto", versions[0])
    libraries.run("--update").expect(0)
    base = libraries.commit()
    libraries.schema("proto", versions[1])
    libraries.run("--update").expect(1, "validation-")
    libraries.run("--update", "--accept", "No stored record has such a value").expect(0)
    libraries.run("--against", base).expect(0)


REFUSED_BY_RE2 = [
    *("a{1001}", "a{1,1001}", "a{1001,}", "a{10000}", "a{2,1}", "(a{100}){11}", "((a{100,})*){0,11}"),
    *("a**", "a*??", "a{2}{3}", "*", "{2}", "(a", "a)", "[a", "[]", "a\\", "(?=a)", "(?<!a)", r"(a)\1", r"\Z", r"\8"),
    *("[z-a]", "[a-z_-.]", r"[a-\d]", "[[:alphabet:]]", "[[:d:]]", "[[:a]b:]", r"\p{Cn}", r"\x{110000}", "\udcff"),
    r"\pL{500}",
]


def test_a_pattern_that_re2_refuses_has_no_meaning():
    assert [pattern for pattern in REFUSED_BY_RE2 if automaton_of(pattern)] == []
    accepted = ["a{1000}", "(a{100}){10}", "a{0}", "[a-a]", "[[:alpha:]]", "[[:]", r"\x{10ffff}", r"[\pL\pN]{1,255}"]
    assert [pattern for pattern in accepted if not automaton_of(pattern)] == []


def route(verb, path):
    return f'option (google.api.http).custom = {{ kind: "{verb}" path: "/v1/{path}" }};'


def beside(old, new):
    return RPC.replace("@", old), RPC.replace("@", f"{old} }} rpc New(M) returns (M) {{ {new}")


def on_host(option):
    old = RPC.replace("@", route("GET", "{id}")).replace("S {", 'S { option (google.api.default_host) = "a.example";')
    return old, f"{old} service T {{ {option} rpc New(M) returns (M) {{ {route('GET', 'new')} }} }}"


GET = 'option (google.api.http).get = "/v1/{id}";'
SPECIFIC = f"rpc Newest(M) returns (M) {{ {route('GET', 'new')} }}"
GENERAL = f"rpc Get(M) returns (M) {{ {GET} }}"
UNRELATED = f"rpc Put(M) returns (M) {{ {route('PUT', '{id}')} }}"


def service(*rpcs):
    return f"message M {{ string id = 1; }} service S {{ {' '.join(rpcs)} }}"


def with_id(kind, old, new):
    """Add a route beside an old one, in a service whose request has an `id` of this type."""
    first = f"rpc Get(M) returns (M) {{ {route('GET', old)} }}"
    second = f"rpc New(M) returns (M) {{ {route('GET', new)} }}"
    sides = service(first), service(first, second)
    return [side.replace("string id = 1;", f"{kind} id = 1; M parent = 2;") for side in sides]


def also_bound(path):
    sides = redeclared(RPC, GET, f'{GET} option (google.api.http).additional_bindings = {{ get: "/v1/{path}" }};')
    return [side.replace("string id = 1;", "string id = 1; string name = 2;") for side in sides]


ROUTES = [
    (*also_bound("{name}"), "http-route-shadowed"),
    (*also_bound("{id=*}"), None),
    (*also_bound("named/{name}"), None),
    (*with_id("int64", "{id}", "me"), None),
    (*with_id("int64", "**/results/{parent.id}", "**/quota"), None),
    (*with_id("int64", "{id}", "0"), "http-route-shadowed"),
    (*with_id("int64", "{id}", "*"), "http-route-shadowed"),
    (*with_id("int64", "me", "{id}"), "http-route-shadowed"),
    (*with_id("bool", "{id}", "true"), "http-route-shadowed"),
    (*with_id("string", "files/public/{id=**}", "**/meta/data"), "http-route-shadowed"),
    (*with_id("string", "files/{id=**}/size", "**/meta/data"), None),
    (service(SPECIFIC), service(GENERAL, SPECIFIC), None),
    (service(SPECIFIC), service(SPECIFIC, GENERAL), "http-route-shadowed"),
    (service(SPECIFIC), f"{service(SPECIFIC)} service T {{ {GENERAL} }}", "http-route-shadowed"),
    (service(GENERAL, SPECIFIC), service(SPECIFIC, GENERAL), "http-route-shadowed"),
    (service(GENERAL, SPECIFIC, UNRELATED), service(UNRELATED, GENERAL, SPECIFIC), None),
    (*beside(GET, route("*", "new")), "http-route-shadowed"),
    (*beside(route("*", "{id}"), route("POST", "new")), "http-route-shadowed"),
    (*beside(route("*", "{id}"), route("*", "new/m")), None),
    (*beside(route("HEAD", "{id}"), route("POST", "new")), None),
    (*redeclared(RPC, GET, route("*", "{id}")), None),
    (*redeclared(RPC, GET, route("GET", "{id=*}")), None),
    (*redeclared(RPC, route("*", "{id}"), GET), "http-binding-removed"),
    (*on_host(""), "http-route-shadowed"),
    (*on_host('option (google.api.default_host) = "b.example";'), None),
]


def test_a_route_of_any_verb_or_host_meets_all_others(project):
    imports = 'import "google/api/annotations.proto"; import "google/api/client.proto";'
    sides = ["".join(in_own_package(n, imports, row[side]) for n, row in enumerate(ROUTES)) for side in (0, 1)]
    errors = [finding for finding in project.diff(*sides) if finding["severity"] == "error"]
    expected = [(f"p{n}", rule) for n, (*_, rule) in enumerate(ROUTES) if rule]
    assert sorted((finding["symbol"].split(".")[0], finding["rule"]) for finding in errors) == sorted(expected)


@pytest.mark.parametrize("old_host, fails", [("", True), ("a.example", True), ("b.example", False)])
def test_a_route_with_a_host_meets_those_of_other_packages(project, old_host, fails):
    def file(package, host, rpc):
        imports = 'import "google/api/annotations.proto"; import "google/api/client.proto";'
        option = f'option (google.api.default_host) = "{host}";' if host else ""
        return f"// file: {package}.proto\npackage {package}; {imports} {service(option, rpc)}\n"

    old = file("a", old_host, GENERAL)
    findings = project.diff(old, old + file("b", "a.example", SPECIFIC))
    errors = [finding["rule"] for finding in findings if finding["severity"] == "error"]
    assert errors == (["http-route-shadowed"] if fails else [])


@pytest.mark.parametrize("moves", [False, True], ids=["another package", "another order"])
def test_a_route_that_takes_requests_fails_until_it_is_accepted(project, moves):
    def schema(in_first, in_second):
        header = '// file: %s.proto\npackage %s; import "google/api/annotations.proto";'
        return f"{header % ('a', 'a')} {service(*in_first)}\n{header % ('b', 'b')} {service(*in_second)}"

    project.write("apigold.toml", 'sources = ["proto"]')
    project.git("init", "-q")
    project.schema("proto", schema([GENERAL, SPECIFIC], []))
    project.run("--update").expect(0)
    base = project.commit()
    project.schema("proto", schema([SPECIFIC, GENERAL], []) if moves else schema([GENERAL, SPECIFIC], [GENERAL]))
    project.run("--against", base, "--changed").expect(1, "http-route-shadowed")
    project.run("--update", "--accept", "Our router is set up for this").expect(0)
    project.run("--against", base).expect(0)
