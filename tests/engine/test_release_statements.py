"""Splitting a release's .proto files into statements, which decides what has to be compiled."""

import pytest

from apigold.engine.releases.statements import statements_in

SOURCE = b"""
syntax = "proto2"; // message Ghost {
message Order { /* } */
  option (note) = { text: "};" nested { n: 1 } };
  optional string id = 0x10 [default = "[", (rule) = { min: 1 }];
  oneof kind { map<string, int32> counts = 010; }
  optional group Line = 3 { optional int32 price = 1; }
  enum State { GONE = -1; };
}
service Shop { rpc Get(Order) returns (Order) { option deprecated = true; } rpc Put(Order) returns (Order); }
"""


def test_each_member_is_found_with_its_scopes_and_number():
    assert {(each.scopes, each.name, each.number) for each in statements_in("a.proto", SOURCE) if each.name} == {
        (("Order",), "id", 16),
        (("Order",), "counts", 8),
        (("Order",), "Line", 3),
        (("Order", "Line"), "price", 1),
        (("Order", "State"), "GONE", -1),
        (("Shop",), "Get", None),
        (("Shop",), "Put", None),
    }


@pytest.mark.parametrize("source", ["message A {", "}", "version https://git-lfs"])
def test_a_file_that_does_not_add_up_is_not_split(source):
    assert statements_in("a.proto", source.encode()) is None
