"""A declaration that moves to another file gets that file's options, which can move its generated code too."""

import pytest

NAMING = [
    "go_package",
    "java_package",
    "csharp_namespace",
    "objc_class_prefix",
    "swift_prefix",
    "php_class_prefix",
    "php_namespace",
    "ruby_package",
]


def split(old_options, new_options, moved="message B {}"):
    before = f"// file: a.proto\n{old_options.replace('import public', '//')}\nmessage A {{}} {moved}"
    return before, f"// file: a.proto\n{old_options}\nmessage A {{}}\n// file: b.proto\n{new_options} {moved}"


def errors(findings):
    return [(each["rule"], each["symbol"]) for each in findings if each["severity"] == "error"]


@pytest.mark.parametrize("option", NAMING)
def test_a_move_to_a_file_with_another_value_fails(project, option):
    findings = project.diff(*split(f'option {option} = "Old";', f'option {option} = "New";'))
    assert errors(findings) == [("file-option-changed", "shop.B")]


@pytest.mark.parametrize(
    ("old", "new", "fails"),
    [
        ('option java_package = "com.shop";', "", True),
        ("", "option optimize_for = LITE_RUNTIME;", True),
        ("", "option optimize_for = CODE_SIZE; option cc_enable_arenas = false;", False),
        ('option java_package = "com.shop";', 'option java_package = "com.shop";', False),
        ("", 'option java_package = "shop"; option csharp_namespace = "Shop";', False),
        ('option java_outer_classname = "AProto";', 'option java_outer_classname = "BProto";', False),
    ],
)
def test_only_an_option_that_changes_the_moved_code_fails(project, old, new, fails):
    assert errors(project.diff(*split(old, new))) == [("file-option-changed", "shop.B")] * fails


@pytest.mark.parametrize(("moved", "fails"), [("message B {}", False), ("service B {}", True)])
def test_a_public_import_keeps_types_in_their_go_package_but_not_services(project, moved, fails):
    old = 'option go_package = "example.com/a";\nimport public "b.proto";'
    findings = project.diff(*split(old, 'option go_package = "example.com/b";', moved))
    assert errors(findings) == [("file-option-changed", "shop.B")] * fails


@pytest.mark.parametrize(
    "setting",
    [
        'languages = ["go"]',
        '[[overrides]]\nfile-options = ["java_package"]\nseverity = { file-option-changed = "info" }',
    ],
)
def test_the_settings_for_the_option_cover_the_move(project, setting):
    project.write("apigold.toml", setting)
    assert errors(project.diff(*split('option java_package = "com.shop";', ""))) == []


def test_the_move_can_be_accepted(project):
    before, after = split('option java_package = "com.shop";', "")
    project.git("init", "-qb", "main")
    project.schema("proto", before)
    project.run("init").expect(0)
    project.commit()
    project.schema("proto", after)
    project.run().expect(1, "file-option-changed")
    project.run("--update", "--accept", "Nobody uses it from Java").expect(0)
    project.run("--against", "main").expect(0)
