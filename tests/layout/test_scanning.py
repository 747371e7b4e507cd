"""The scanner of .proto statements gives exact offsets, and finishes on any text."""

import pytest

from apigold.layout import nanopb
from apigold.layout.discovery.inventory import scan
from apigold.layout.scanning import declarations, scan_imports, scan_package

SOURCE = b"""syntax = "proto2"; // import "commented.proto";
package /* old */ shop . v1;
import public "a" '/b.proto';
option (note) = { text: "};" inner { n: 1; } };
message Order {
  reserved 2, 9 to max;
  optional int32 total = /* was 2 */ 0x3 [(rule) = { min: 1 }];
  oneof pay { group Card = 4 { optional string id = 1; } }
}
service Shop { rpc Buy(Order) returns (Order) { option deprecated = true; } }
"""


def test_it_reads_the_package_and_the_imports():
    assert (scan_package(SOURCE), scan_imports(SOURCE)) == ("shop.v1", ["a/b.proto"])


def test_it_names_every_declaration():
    inside = {"Order", "Order.total", "Order.pay", "Order.Card", "Order.card", "Order.Card.id", "Shop", "Shop.Buy"}
    assert dict(declarations(SOURCE)).keys() == {"", *(f"shop.v1.{name}" for name in inside)}


def test_offsets_are_exact_enough_to_edit_in_place():
    found = dict(declarations(SOURCE))
    reserved, total = found["shop.v1.Order"].body[0], found["shop.v1.Order.total"]
    assert SOURCE[reserved.start : reserved.end] == b"reserved 2, 9 to max;"
    assert SOURCE[total.start : total.end].endswith(b"{ min: 1 }];")
    number = total.tokens[total.words.index("=") + 1]
    assert number.span() == (SOURCE.index(b"0x3"), SOURCE.index(b"0x3") + 3)


@pytest.mark.parametrize("filler", [b" ", b"\n", b"a", b"/* ", b'\\"', b"import ", b"package ", b"a = 1 [", b"= {"])
@pytest.mark.parametrize("end", [b"", b"?; }"])
def test_long_runs_before_a_syntax_error_are_read_through(filler, end):
    source = b'package shop; import "a.proto"; enum E { A = 0;' + filler * 200_000 + end
    assert scan(source)[:2] == ("shop", ["a.proto"])
    assert "" in dict(declarations(source))


def test_an_options_file_with_unclosed_comments_is_read_through():
    assert nanopb.option_lines(b"a /* x */ b\n" + b"/* " * 200_000, "a.options")[0] == "a b"


def test_a_syntax_error_after_many_spaces_is_reported(project):
    project.schema("proto", "message A {" + " " * 200_000 + "?; }")
    project.run("init").expect(2, "schema.proto:")
