"""A clash is found however far away the other declaration is."""

JAVA = 'package %s; option java_package = "com.acme"; option java_multiple_files = true;'


def clashes(project, others, added):
    edited = f"// file: shop/order.proto\n{JAVA % 'shop'} message Cart {{}} %s\n"
    found = project.diff(edited % "" + others, edited % added + others, "--language", "java")
    return [finding["symbol"] for finding in found if finding["severity"] == "error"]


def test_a_namesake_behind_many_harmless_ones(project):
    harmless = "".join(f"// file: shop/p{n}.proto\npackage p{n}; message Tag {{}}\n" for n in range(12))
    assert clashes(project, f"{harmless}// file: zoo/z.proto\n{JAVA % 'zoo'} message Tag {{}}", "message Tag {}")


def test_an_outer_class_in_another_protobuf_package(project):
    other = f'// file: zoo/z.proto\n{JAVA % "zoo"} option java_outer_classname = "Tag"; message Animal {{}}'
    assert clashes(project, other, "message Tag {}")
