"""A buf.gen.yaml rules languages out only for the files that it generates from, and only if the base agrees."""

import pytest
from support import PROTO2, proto

GO, JAVA = "plugins: [{local: protoc-gen-go}]\n", "plugins: [{protoc_builtin: java}]\n"
ITEMS = "message Cart { repeated string item = 1; %s }"
CLASH = "int32 item_count = 2;"  # Only Java's accessors clash.
LAYOUTS = {
    "at the top": ({"buf.gen.yaml": GO}, 3),
    "beside the schema": ({"cart/proto/buf.gen.yaml": GO}, 3),
    "beside another schema": ({"other/buf.gen.yaml": GO}, 1),
    "with the schema as input": ({"buf.gen.yaml": GO + "inputs: [{directory: cart/proto}]"}, 3),
    "with another input": ({"buf.gen.yaml": GO + "inputs: [{directory: other}]"}, 1),
    "with a remote input": ({"buf.gen.yaml": GO + "inputs: [{module: buf.build/acme/payments}]"}, 1),
    "with other paths": ({"buf.gen.yaml": GO + "inputs: [{directory: ., paths: [other]}]"}, 1),
    "with the path excluded": ({"buf.gen.yaml": GO + "inputs: [{directory: ., exclude_paths: [cart]}]"}, 1),
    "with some types": ({"buf.gen.yaml": GO + "inputs: [{directory: ., types: [users.User]}]"}, 1),
    "for a workspace without it": ({"buf.gen.yaml": GO, "buf.yaml": "version: v2\nmodules: [{path: other}]"}, 1),
    "for a module without it": ({"buf.gen.yaml": GO, "other/buf.yaml": "version: v1"}, 1),
    "for its module": ({"buf.gen.yaml": GO, "cart/proto/buf.yaml": "version: v1"}, 3),
    "and Java in another folder": ({"buf.gen.yaml": GO, "clients/java/buf.gen.yaml": JAVA}, 1),
    "and Java under another name": ({"buf.gen.yaml": GO, "buf.java.gen.yaml": JAVA}, 1),
    "and a broken one elsewhere": ({"buf.gen.yaml": GO, "testdata/buf.gen.yaml": "{"}, 1),
}


def adopt(project, files, config=""):
    project.write("apigold.toml", f'sources = ["cart/proto", "other"]\n{config}')
    project.write("cart/proto/cart.proto", proto(ITEMS % ""))
    project.write("other/user.proto", proto("package users; message User {}"))
    for name, content in files.items():
        project.write(name, content)
    project.run("--update").expect(0)
    project.git("init", "-qb", "main")
    project.commit()
    project.write("cart/proto/cart.proto", proto(ITEMS % CLASH))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_go_template_speaks_only_for_its_own_files(project, layout):
    files, code = LAYOUTS[layout]
    adopt(project, files)
    result = project.run("--against", "main").expect(code)
    assert ("in Java pass" in result.out + result.err) == (code == 3)


@pytest.mark.parametrize("in_base", [{"buf.gen.yaml": GO, "buf.gen.java.yaml": JAVA}, {}], ids=["dropped", "added"])
def test_a_branch_cannot_rule_a_language_out_for_its_own_break(project, in_base):
    adopt(project, in_base)
    (project / "buf.gen.java.yaml").unlink(missing_ok=True)
    project.write("buf.gen.yaml", GO)
    project.run("--against", "main").expect(1, "java-name-clash")
    project.commit()
    project.run("diff", "git:HEAD~1", "git:HEAD").expect(1, "java-name-clash")


def test_only_languages_lowers_a_rule_that_is_an_error_by_name(project):
    adopt(project, {"buf.gen.yaml": GO}, 'severity.java-name-clash = "error"')
    project.run().expect(1, "java-name-clash")
    project.run("--language", "go").expect(3)


@pytest.mark.parametrize(("config", "code"), [("", 0), ('severity.closed-enum-value-added = "error"', 1)])
def test_that_holds_for_a_break_in_one_runtime_too(project, config, code):
    project.write("apigold.toml", config)
    project.write("buf.gen.yaml", GO)
    user = f'// file: m.proto\n{PROTO2} import "e.proto"; message M {{ optional E e = 1; }}\n'
    project.schema("before", user + "// file: e.proto\nenum E { Z = 0; }")
    project.schema("after", user + "// file: e.proto\nenum E { Z = 0; A = 1; }")
    project.run("diff", "before", "after").expect(code)
