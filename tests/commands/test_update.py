import shutil

import pytest
from support import ORDER, ORDER_GOLDEN, PROTO2, files_in, proto, summary


def test_the_four_exit_codes(shop):
    shop.run().expect(0, "Goldens are current")
    shop.order("int64 total = 1; string note = 2; bool gift = 3;")
    shop.run().expect(3, ORDER_GOLDEN, "--update")
    shop.order("bool total = 1; string note = 2;")
    shop.run().expect(1, f"{ORDER}:4:3: error: shop.Order.total was int64, and is now bool")
    shop.order("int64 total = ;")
    shop.run().expect(2, f"{ORDER}:4:")


def test_update_lists_what_it_did_and_a_second_run_does_nothing(shop):
    shop.order("int64 total = 1; string note = 2;", "message Old {}")
    assert shop.report("--update")["created"] == ["goldens/shop.-old.pbtxt"]
    shop.order("int64 total = 1; string note = 2; bool gift = 3;")
    report = shop.report("--update", "--accept", "unused")
    assert report["removed"] == ["goldens/shop.-old.pbtxt"] and ORDER_GOLDEN in report["rewritten"]
    before = files_in(shop.root)
    shop.run("--update").expect(0, "Goldens are current")
    assert files_in(shop.root) == before


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([], 1),
        (["--update"], 1),
        (["--update", "--accept", " "], 2),
        (["--accept", "agreed"], 2),
        (["check", "prot", "--update", "--accept", "agreed"], 2),
        (["check", "empty", "--update", "--accept", "agreed"], 2),
        (["--include", "shopp/**", "--update", "--accept", "agreed"], 2),
        (["--exclude", "**", "--update", "--accept", "agreed"], 2),
        (["check", "goldens", "--update"], 2),
    ],
)
def test_a_refusal_writes_nothing(shop, arguments, code):
    (shop / "empty").mkdir()
    shop.order("bool total = 1;")
    before = files_in(shop.root)
    shop.run(*arguments).expect(code)
    assert files_in(shop.root) == before


def test_foreign_files_are_never_touched_or_reported(shop):
    foreign = {
        "shop.pbtxt": 'path: "shop"\ntf_module {\n  member {\n    name: "Order"\n  }\n}\n',
        "shop.-session.pbtxt": 'path: "shop.Session"\ntf_class {\n}\n',
        "README.md": "Ours",
        "notes/x.pbtxt": "a: 1",
        "settings.pbtxt": "a: 1",
    }
    for name, content in foreign.items():
        shop.write(f"goldens/{name}", content)
    shop.run().expect(0)
    shop.order("int64 total = 1; string note = 2; bool gift = 3;")
    assert shop.report("--update")["rewritten"] == [ORDER_GOLDEN]
    assert {name: shop.read(f"goldens/{name}") for name in foreign} == foreign
    shop.order("int64 total = 1; string note = 2; bool gift = 3;", "message Session {}")
    shop.run("--update").expect(2, "shop.-session.pbtxt", "another kind of golden")


def test_one_file_as_source_judges_and_updates_that_file_alone(shop):
    shop.write(
        "proto/shop/user.proto", proto('import "shop/order.proto"; message User { Order last = 1; } message Gone {}')
    )
    shop.run("--update").expect(0)
    shop.run("check", ORDER).expect(0)
    shop.run("check", "proto/shop/user.proto").expect(0)
    shop.write("proto/shop/user.proto", proto('import "shop/order.proto"; message User { Order last = 1; }'))
    shop.run("check", ORDER, "--update").expect(0, "current")
    assert summary(shop.findings("check", "proto/shop/user.proto")) == [("message-removed", "shop.Gone")]
    shop.run("check", "proto/shop/user.proto", "--update", "--accept", "unused").expect(0)
    shop.run().expect(0)


def test_a_message_deleted_along_with_its_golden_is_still_removed(shop):
    shop.write(ORDER, proto("message Other { bool b = 1; }"))
    (shop / ORDER_GOLDEN).unlink()
    assert ("message-removed", "shop.Order") in summary(shop.findings())


def test_moving_a_file_changes_no_message_golden(shop):
    (shop / ORDER).rename(shop / "proto/order.proto")
    assert shop.report()["stale"] == ["goldens/files/order.proto.pbtxt", "goldens/files/shop/order.proto.pbtxt"]
    shop.run("--update").expect(0, "file-moved")
    assert not (shop / "goldens/files/shop").exists()


@pytest.fixture
def plain_folder(shop):
    """As TensorFlow keeps them: message goldens only, one of them under an exported name."""
    shutil.rmtree(shop / "goldens/files")
    (shop / "goldens/FORMAT").unlink()
    shop.write("goldens/shop.api.-order.pbtxt", shop.read(ORDER_GOLDEN).replace('"shop.Order"', '"shop.api.Order"'))
    return shop


def test_each_aliased_golden_keeps_its_name_and_one_edit_is_one_finding(plain_folder):
    shop, flags = plain_folder, ("--alias", "shop.api=shop", "--existing-only")
    shop.run(*flags).expect(0)
    shop.order("int32 total = 1; string note = 2; Item item = 3;", "message Item {}")
    assert summary(shop.findings(*flags)) == [
        ("field-added", "shop.Order.item"),
        ("field-type-changed", "shop.Order.total"),
    ]
    shop.run(*flags, "--update", "--accept", "small").expect(0)
    assert sorted(files_in(shop / "goldens")) == [
        "ledger/shop.-order.pbtxt",
        "shop.-order.pbtxt",
        "shop.api.-order.pbtxt",
    ]
    assert shop.read("goldens/shop.api.-order.pbtxt") == shop.run("dump", "--message", "shop.api.Order", *flags[:2]).out
    shop.run(*flags).expect(0, "with no golden: shop.Item")


def test_the_alias_is_suggested(plain_folder):
    plain_folder.run("--existing-only").expect(1, "pass `--alias shop.api=shop`")
    (plain_folder / ORDER_GOLDEN).unlink()
    plain_folder.run("--existing-only").expect(2, "no golden there matches", "--alias")


def test_a_plain_folder_gains_file_goldens_without_findings(plain_folder):
    report = plain_folder.report("--alias", "shop.api=shop")
    assert (report["findings"], report["stale"]) == ([], ["goldens/FORMAT", "goldens/files/shop/order.proto.pbtxt"])


def test_a_map_entry_that_lost_a_field_is_restored(shop):
    shop.order("int64 total = 1; string note = 2; map<string, int32> m = 3;")
    shop.run("--update").expect(0)
    whole = shop.read(ORDER_GOLDEN)
    start = whole.rindex("      field {")
    shop.write(ORDER_GOLDEN, whole[:start] + whole[whole.index("      options {") :])
    shop.run("--update", "--level", "json").expect(0)
    assert shop.read(ORDER_GOLDEN) == whole


def test_a_subfolder_is_a_part_of_the_schema(shop):
    shop.write("proto/other/user.proto", proto("package other; message User {}"))
    shop.write("proto/shop/gone.proto", proto("message Gone {}"))
    shop.run("--update").expect(0)
    shop.run("check", "proto/shop", "--level", "wire", "--update").expect(0, "Goldens are current")
    shop.run("diff", "proto", "proto/shop").expect(1, "other.User was removed")
    (shop / "proto/shop/gone.proto").unlink()
    assert summary(shop.findings("check", "proto/shop")) == [("message-removed", "shop.Gone")]


def test_one_files_enum_is_judged_with_its_users_in_other_files(project):
    schema = f'// file: a.proto\n{PROTO2} enum State {{ %s }}\n// file: b.proto\n{PROTO2} import "a.proto"; message M {{ optional State s = 1; }}'
    project.schema("proto", schema % "X = 1; Y = 2;")
    project.run("--update").expect(0)
    project.schema("proto", schema % "Y = 2; X = 1;")
    project.run("check", "proto/a.proto", "--update").expect(1, "enum-default-changed", "proof")
