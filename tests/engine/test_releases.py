"""The `releases` setting: a break passes only if no release has the thing that it breaks."""

import shutil

import pytest
from support import PROTO2, Project, proto, spawn

from apigold.engine.releases import versions

CONFIG = 'sources = ["proto"]\nreleases = "v*"\n'


def start(project, schema, config=CONFIG):
    """Guard the schema, commit it on main and release it as v1.0.0."""
    project.schema("proto", schema)
    project.write("apigold.toml", config)
    project.run("--update").expect(0)
    project.git("init", "-qb", "main")
    project.commit()
    project.git("tag", "v1.0.0")


def edit(project, schema):
    shutil.rmtree(project / "proto")
    project.schema("proto", schema)


def land(project, schema, tag=None):
    edit(project, schema)
    project.run("--update", "--accept", "Nobody minds").expect(0)
    project.commit()
    if tag:
        project.git("tag", tag)


def errors(project, *arguments):
    found = project.findings(*arguments)
    return sorted({(each["symbol"], each["released"]) for each in found if each["severity"] == "error"})


def order(fields, beside=""):
    return f"message Order {{ {fields} }} {beside}"


def routed(rpc, path):
    service = f'service Shop {{ rpc {rpc}(Order) returns (Order) {{ option (google.api.http).get = "{path}"; }} }}'
    return 'import "google/api/annotations.proto";' + order("", service)


def history(name, released, on_main, on_branch):
    return pytest.param(released, on_main, on_branch, id=name)


ID = "string id = 1;"
LINE = "message Line { int64 price = 1; }"
PROTECTED = [
    history("a field", order(ID), order(ID + "bool b = 2;"), order("int64 id = 1; bool b = 2;")),
    history("renamed since", order(ID), order("string key = 1;"), order("int64 key = 1;")),
    history("reused since", order(ID), order("int64 count = 1;"), order("")),
    history("a retired number", order(ID + "bool b = 2;"), order(ID), order(ID + "string s = 2;")),
    history("a retired name", order(ID + "bool b = 2;"), order(ID), order(ID + "string b = 3;")),
    history("a reservation of a released number", order(ID), order("reserved 1;"), order("")),
    history("a released range", order("reserved 5 to 900;"), order("reserved 5 to 9000;"), order("")),
    history("a renamed type", order(ID), "message Sale { string id = 1; }", "message Sale { int64 id = 1; }"),
    history("a renamed type is removed", order(ID), "message Sale { string id = 1; }", "message Other {}"),
    history(
        "a type that was renamed and edited at once",
        order(ID + "bool b = 2;"),
        "message Sale { string id = 1; int64 c = 3; int64 d = 4; }",
        "message Sale { int64 id = 1; int64 c = 3; int64 d = 4; }",
    ),
    history(
        "a type behind a field that has a new name and a new type",
        order("Line line = 1;", LINE),
        order("Item item = 1;", "message Item { int64 cost = 1; }"),
        order("Item item = 1;", "message Item { string cost = 1; }"),
    ),
    history(
        "a JSON name that a new field took over",
        order("string order_id = 1;"),
        order('reserved 1; string key = 2 [json_name = "orderId"];'),
        order("reserved 1; string key = 2;"),
    ),
    history(
        "a route that a new RPC took over", routed("Get", "/v1/a"), routed("Read", "/v1/a"), routed("Read", "/v1/b")
    ),
    history("a renamed package", order(ID), "package store;" + order(ID), "package store;" + order("int64 id = 1;")),
    history("a moved file", order(ID), "// file: a/b.proto\n" + order(ID), "// file: a/b.proto\n" + order("")),
    history(
        "a type that took over a released field",
        order("Line line = 1;", LINE),
        order("Item line = 1;", LINE + "message Item { int64 price = 1; }"),
        order("Item line = 1;", LINE + "message Item { string price = 1; }"),
    ),
    history(
        "a type that moved into a new one",
        order("Line line = 1;", LINE),
        order("Box.Line line = 1;", f"message Box {{ {LINE} }}"),
        order("Box.Line line = 1;", "message Box { message Line { string price = 1; } }"),
    ),
    history(
        "a new required field",
        PROTO2 + order(""),
        PROTO2 + order("optional int32 a = 1;"),
        PROTO2 + order("optional int32 a = 1; required int32 b = 2;"),
    ),
    history(
        "an unreleased field becomes required",
        PROTO2 + order(""),
        PROTO2 + order("optional int32 a = 1;"),
        PROTO2 + order("required int32 a = 1;"),
    ),
    history("an enum value", "enum E { A = 0; B = 1; }", "enum E { A = 0; C = 1; }", "enum E { A = 0; }"),
    history(
        "an RPC",
        order("", "service S { rpc Get(Order) returns (Order); }"),
        order("", "service S { rpc Get(Order) returns (stream Order) {} }"),
        order("", "service S {}"),
    ),
]
UNRELEASED = [
    history("a field", order(ID), order(ID + "bool b = 2;"), order(ID + "string b = 2;")),
    history("a type", order(ID), order(ID, LINE), order(ID)),
    history(
        "a type in a new field",
        order(ID),
        order(ID + "Line l = 2;", LINE),
        order(ID + "Line l = 2;", "message Line {}"),
    ),
    history("a reservation", order(ID), order(ID + "reserved 2;"), order(ID + "bool b = 2;")),
    history("beside what main broke", order(ID), order("int64 id = 1; bool b = 2;"), order("int64 id = 1;")),
    history("in a renamed type", order(ID), f"message Sale {{ {ID} bool b = 2; }}", f"message Sale {{ {ID} }}"),
    history("back to what was released", order(ID), order("int64 id = 1;"), order(ID)),
    history(
        "a required field in a new type",
        PROTO2 + order(""),
        PROTO2 + order("", "message Line {}"),
        PROTO2 + order("", "message Line { required int32 a = 1; }"),
    ),
    history(
        "a value of a closed enum",
        PROTO2 + "enum E { A = 0; }",
        PROTO2 + "enum E { A = 0; B = 1; }",
        PROTO2 + "enum E { A = 0; C = 1; }",
    ),
    history(
        "an RPC",
        order("", "service S {}"),
        order("", "service S { rpc Get(Order) returns (Order); }"),
        order("", "service S {}"),
    ),
]


@pytest.mark.parametrize(("released", "on_main", "on_branch"), PROTECTED)
def test_what_a_release_had_stays_protected(project, released, on_main, on_branch):
    # The releases around v1.0.0 have nothing, so it is found only if its text sets it apart from them.
    start(project, released)
    project.git("switch", "-q", "--orphan", "empty")
    project.write("proto/schema.proto", proto(""))
    project.commit()
    project.git("tag", "v2.0.0")
    project.git("switch", "-q", "main")
    land(project, on_main)
    edit(project, on_branch)
    assert {release for _, release in errors(project, "--against", "main")} == {"v1.0.0"}


@pytest.mark.parametrize(("released", "on_main", "on_branch"), UNRELEASED)
def test_a_break_to_what_no_release_has_passes(project, released, on_main, on_branch):
    start(project, released)
    land(project, on_main)
    edit(project, on_branch)
    breaks = [each for each in project.findings("--against", "main") if each["breaks"]]
    assert {(each["severity"], each["released"], each["is_unreleased"]) for each in breaks} == {("info", None, True)}
    project.run("--update", "--against", "main").expect(0, ": unreleased: ", "unreleased break")
    project.run("--against", "main").expect(0)


@pytest.mark.parametrize(("size", "expected"), [(20, []), (5, [("shop.Order.note", "v1.0.0")])])
def test_a_limit_may_come_down_as_far_as_the_released_one(project, size, expected):
    project.write("proto/schema.options", "shop.Order.note max_size:10\n")
    start(project, order("string note = 1;"))
    project.write("proto/schema.options", "shop.Order.note max_size:50\n")
    project.run("--update").expect(0)
    project.commit()
    project.write("proto/schema.options", f"shop.Order.note max_size:{size}\n")
    assert errors(project) == expected


def test_a_number_that_was_retired_between_releases_is_free_until_it_is_released(project):
    start(project, order(ID))
    land(project, order(ID + "bool b = 2;"))
    land(project, order(ID), tag="v1.1.0")
    edit(project, order(ID + "string s = 2;"))
    project.run("--update").expect(0, "unreleased", "field-number-reused")
    project.commit()
    project.run().expect(0)
    project.git("tag", "v1.2.0")
    edit(project, order(ID + "bool b = 2;"))
    assert errors(project) == [("shop.Order.b", "v1.2.0")]


@pytest.mark.parametrize(("pattern", "command"), [("v*", "tag"), ("release/*", "branch")])
def test_a_release_on_a_side_branch_counts(project, pattern, command):
    start(project, order(ID), 'sources = ["proto"]\n')
    name = pattern.replace("*", "0.9.1")
    project.git("switch", "-qc", "backport")
    land(project, order(ID + "bool b = 2;"))
    project.git(command, name)
    project.git("switch", "-q", "main")
    project.write("apigold.toml", CONFIG.replace("v*", pattern))
    land(project, order(ID + "bool b = 2;"))
    edit(project, order(ID))
    assert errors(project) == [("shop.Order.b", name)]


@pytest.mark.parametrize("folder", ["proto", "former"])
def test_a_release_older_than_the_goldens_counts_wherever_its_files_were(project, folder):
    project.schema(folder, order(ID))
    project.git("init", "-qb", "main")
    project.commit()
    project.git("tag", "v1.0.0")
    shutil.rmtree(project / folder)
    project.schema("proto", order(ID, LINE))
    project.write("apigold.toml", CONFIG)
    project.run("--update").expect(0)
    edit(project, order(""))
    assert errors(project) == [("shop.Order.id", "v1.0.0")]


def test_the_sources_of_a_release_count_and_not_its_stale_goldens(project):
    start(project, order(ID))
    edit(project, order(ID + "bool b = 2;"))
    project.commit()
    project.git("tag", "-am", "Release", "v1.1.0")
    land(project, order(ID + "bool b = 2;"))
    edit(project, order(ID))
    assert errors(project) == [("shop.Order.b", "v1.1.0")]


def test_a_release_that_does_not_compile_protects_everything_until_it_is_left_out(project):
    start(project, order(ID))
    edit(project, "message Order { string id = ")
    project.commit()
    project.git("tag", "v0.5.0")
    land(project, order(ID + "bool b = 2;"))
    edit(project, order(ID))
    project.run().expect(1, "the release v0.5.0 cannot be read")
    project.write("apigold.toml", CONFIG.replace('"v*"', '["v*", "!v0.*"]'))
    project.run().expect(3)


def test_a_type_that_another_project_released_stays_protected(project):
    project.schema("other", "// file: line.proto\n" + LINE + "message Stays {}")
    start(project, order(ID), CONFIG + '[[projects]]\nname = "other"\nsources = ["other"]\n')
    project.schema("other", "// file: line.proto\nmessage Stays { bool b = 1; }")
    land(project, order(ID, LINE))
    edit(project, order(ID, "message Line {}"))
    project.schema("other", "// file: line.proto\nmessage Stays {}")
    assert errors(project) == [("shop.Line.price", "v1.0.0")]


def test_damaged_records_and_name_clashes_fail_although_unreleased(project):
    start(project, order(ID))
    land(project, order(ID + "string note = 2;"))
    project.write("order.binpb", b"\x12\x02hi")
    edit(project, order(ID + "int64 note = 2;"))
    project.run().expect(3)
    project.run("--data", "shop.Order=order.binpb").expect(1)
    edit(project, order(ID + "repeated string note = 2; int32 note_count = 3;"))
    project.run("--language", "java").expect(1, "java-name-clash")


def test_diff_counts_only_the_releases_before_its_new_side(project):
    start(project, order(ID))
    land(project, order(ID + "bool b = 2;"))
    land(project, order(ID))
    project.git("rm", "-rq", "goldens/ledger")
    project.git("commit", "-q", "--amend", "--no-edit")
    land(project, order(ID + "bool b = 2;"), tag="v2.0.0")
    project.run("diff", "git:HEAD~2", "git:HEAD~1").expect(0, "unreleased")
    project.run("diff", "git:v2.0.0", "git:v1.0.0").expect(1)
    edit(project, order(ID))
    assert errors(project, "diff", "git:HEAD", ".") == [("shop.Order.b", "v2.0.0")]


def test_the_releases_say_nothing_about_a_diff_of_other_schemas(project):
    start(project, order(ID))
    project.schema("a", LINE)
    project.schema("b", "message Line {}")
    project.run("diff", "a", "b").expect(1)


def test_without_the_setting_the_break_fails_and_the_setting_is_offered(project):
    start(project, order(ID), 'sources = ["proto"]\n')
    land(project, order(ID + "bool b = 2;"))
    edit(project, order("bool b = 2;"))
    assert "releases = " not in project.run().expect(1).err
    edit(project, order(""))
    project.run().expect(1, "no release has what breaks here: shop.Order.b. To let", 'releases = "v*"')
    assert errors(project) == [("shop.Order.b", None), ("shop.Order.id", "v1.0.0")]


def test_a_branch_that_adds_the_setting_is_told_what_passes_by_it(project):
    start(project, order(ID), 'sources = ["proto"]\n')
    land(project, order(ID + "bool b = 2;"))
    edit(project, order(ID))
    project.write("apigold.toml", CONFIG)
    project.run("--against", "main").expect(3, "because this branch changes `releases`")


@pytest.mark.parametrize(
    ("tags", "offer"),
    [(["v1.0.0", "nightly"], '"v*"'), (["1.2", "api/v2.0.0"], '["[0-9]*", "api/v*"]'), (["nightly"], None)],
)
def test_init_offers_a_setting_that_matches_the_version_tags(project, tags, offer):
    project.order("string id = 1;")
    project.git("init", "-qb", "main")
    project.commit()
    for tag in tags:
        project.git("tag", tag)
    said = project.run("init").expect(0).out
    assert "releases" not in project.read("apigold.toml")
    assert f"releases = {offer} " in said if offer else "releases = " not in said
    project.write("apigold.toml", (f"releases = {offer}\n" if offer else "") + project.read("apigold.toml"))
    project.run().expect(0)


@pytest.mark.parametrize("flags", [["--no-tags"], ["--depth=1"], ["--depth=2"]])
def test_a_clone_that_may_lack_releases_names_the_fetch_that_brings_them(project, tmp_path, flags):
    start(project, order(ID + "bool b = 2;"))
    land(project, order(ID), tag="v2.0.0")
    project.commit()
    project.git("clone", "-q", *flags, project.root.as_uri(), tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.git("branch", "validate-orders")
    edit(clone, order(ID + "string s = 2;"))
    command = clone.run().expect(2).err.rpartition(": ")[2]
    spawn("sh", "-c", command, cwd=clone.root).expect(0)
    assert errors(clone) == [("shop.Order.s", "v1.0.0")]


def test_of_many_releases_only_those_that_can_differ_in_the_answer_are_compiled(project, monkeypatch):
    start(project, order(ID))
    stream = []
    for minor in range(1, 501):
        fields = "".join(f"bool f{number} = {number};" for number in range(10, 10 + minor // 10))
        source = proto(order(ID + fields + "bool early = 3;" * (minor == 77), f"message M{minor} {{ bool b = 2; }}"))
        stream += [
            f"commit refs/tags/v1.{minor}.0\ncommitter T <t@example.com> 1 +0000\ndata 0\nfrom refs/heads/main^0"
        ]
        stream += [f"M 100644 inline proto/schema.proto\ndata {len(source)}\n{source}"]
    spawn("git", "fast-import", "--quiet", cwd=project.root, stdin="\n".join(stream).encode()).expect(0)
    land(project, order(ID + "bool depot = 2; bool early = 3;"))
    loaded, load = [], versions.load_schema
    monkeypatch.setattr(versions, "load_schema", lambda *given: loaded.append(given[1].name) or load(*given))
    edit(project, order(ID))
    assert errors(project) == [("shop.Order.early", "v1.77.0")]
    assert loaded == ["v1.500.0", "v1.77.0"]


def test_a_release_is_loaded_once_although_an_update_evaluates_each_project_twice(project, monkeypatch):
    project.schema("other", "package other; message Other {}")
    start(project, order(ID), CONFIG + '[[projects]]\nname = "other"\nsources = ["other"]\n')
    land(project, order(ID + "bool depot = 2;"))
    loaded, load = [], versions.load_schema
    monkeypatch.setattr(versions, "load_schema", lambda *given: loaded.append(given[1].name) or load(*given))
    edit(project, order(ID))
    project.run("--update", "--no-cache").expect(0)
    assert loaded == ["v1.0.0"]


def test_an_unreleased_break_is_listed_without_advice_to_undo_it(project):
    start(project, order(ID))
    land(project, order(ID + "bool depot = 2;"))
    edit(project, order(ID + "string depot = 2;"))
    assert "restore" not in project.run().expect(3, "unreleased: shop.Order.depot").out
