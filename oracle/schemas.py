"""Makes seeded random schemas with clash-prone names, each with an edit that adds a declaration or an option."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field

STEMS = ["note", "item", "ship_to", "kind", "line2", "url"]
FIELD_PATTERNS = """get_* set_* has_* clear_* add_* mutable_* release_* contains_* all_* merge_* allocated_* is_*
    *_count *_list *_size *_value *_bytes *_builder *_or_builder *_map *_case *_field_number *_or_default *_or_throw
    *_ _* *_1 *1 *_default_value *_not_set *_value_list *_builder_list *_oneof_case *_2x *_entry *_converter"""
FIELD_WORDS = """class default type from descriptor parser types extensions reset string proto_message proto_reflect
    marshal unknown_fields default_instance serialized_size cached_size swap new clear clone equals to_string none
    constructor value_of value name state size_cache errno stdin linux builder int namespace null build order"""
TYPE_PATTERNS = """*OrBuilder *Schema *Client *Server *Grpc *Reflection *Extensions *OuterClass *Proto *Case *Entry
    *_Item *_name *Stub *Servicer New*Client *OneofCase *Json *_ Unimplemented*Server *Converter *Desc"""
TYPE_WORDS = """Builder Types Extensions Parser Descriptor Message Object String New Clear Swap Partial None DESCRIPTOR
    EOF Error Map List Enum Value Type GenFile Uint8Array"""
VALUE_WORDS = """UNRECOGNIZED DESCRIPTOR EOF NULL NAN DOMAIN OVERFLOW TRUE DEBUG SIGINT INT_MAX name value values None
    default VALUES constructor A A_VALUE B2 linux ERROR IN"""
VALUE_ENDINGS = ["A", "B", "C", "A_VALUE", "2D", "MAX", "NOT_SET", "b_c", "D_", "E1F"]
SCALARS = ["int32", "int64", "bool", "string", "string", "bytes", "double"]


@dataclass
class Declaration:
    """A statement of a .proto file. `members` is None if it has no braces, and `former` is its text before the edit."""

    head: str
    members: "list[Declaration] | None" = None
    can_be_new: bool = True
    former: str = ""

    def text(self, edited: "Declaration | None") -> str:
        if self is edited:
            return self.former
        if self.members is None:
            return f"{self.head};\n"
        return f"{self.head} {{\n{''.join(member.text(edited) for member in self.members)}}}\n"

    def walk(self) -> "Iterator[Declaration]":
        yield self
        for member in self.members or ():
            yield from member.walk()


@dataclass
class Edit:
    """The text of each file before and after an edit, by import name. protoc may reject either version."""

    before: dict[str, str]
    after: dict[str, str]
    added: str


def random_edit(package: str, rng: random.Random, with_editions: bool, with_edition_services: bool) -> Edit:
    syntax = rng.choice(["proto2", "proto3", "proto3", *(["2023", "2024"] if with_editions else [])])
    maker = _Maker(package, rng, syntax, rng.sample(STEMS, 2))
    has_service = rng.random() < 0.3 and (with_edition_services or syntax.startswith("proto"))
    files = {f"{package}/{rng.choice(['order', 'order_book', *maker.stems, 'a-b2c'])}.proto": maker.file(has_service)}
    if rng.random() < 0.25:
        maker.types.clear()  # The second file has no imports, so it cannot use the first file's types.
        files[f"{package}/other.proto"] = maker.file(has_service=False)
    candidates = [inner for file in files.values() for outer in file for inner in outer.walk() if inner.can_be_new]
    awkward = [each for each in candidates if not maker.awkward.isdisjoint(each.head.replace("(", " ").split())]
    awkward += [each for each in candidates if each.former or each.head.startswith("option")]
    added = rng.choice(awkward if awkward and rng.random() < 0.8 else candidates)

    def version(edited: Declaration | None) -> dict[str, str]:
        return {name: "".join(part.text(edited) for part in file) for name, file in files.items()}

    return Edit(version(added), version(None), added.head)


def _pascal(name: str) -> str:
    return name.title().replace("_", "")


@dataclass
class _Maker:
    package: str
    rng: random.Random
    syntax: str
    stems: list[str]
    types: list[str] = field(default_factory=list)
    awkward: set[str] = field(default_factory=set)
    number: int = 0

    def file(self, has_service: bool) -> list[Declaration]:
        rng, is_edition = self.rng, not self.syntax.startswith("proto")
        header = [f'{"edition" if is_edition else "syntax"} = "{self.syntax}"', f"package {self.package}"]
        header.append(f'option go_package = "example.com/{self.package}"')
        if self.syntax != "2024" and rng.random() < 0.4:
            header.append("option java_multiple_files = true")
        if rng.random() < 0.2:
            header.append(f'option java_outer_classname = "{rng.choice(["Order", "Protos"])}"')
        if is_edition and rng.random() < 0.3:
            header.append("option features.enum_type = CLOSED")
        body = [self._enum(self.package) for _ in range(rng.choice([0, 1, 1]))]
        body += [self._message(self.package, depth=0) for _ in range(rng.choice([1, 1, 2]))]
        message = self.types[-1]
        if self.syntax != "proto3" and rng.random() < 0.2:
            body[-1].members.append(Declaration("extensions 1000 to 2000", can_be_new=False))
            label = "optional " if self.syntax == "proto2" else ""
            extension = Declaration(f"{label}int32 {self._field_name()} = {1000 + self._next()}")
            rng.choice([body, body[-1].members]).append(Declaration(f"extend {message}", [extension]))
        if has_service:
            body.append(Declaration(f"service {self._type_name()}", [self._method(message) for _ in range(2)]))
        return [Declaration(line, can_be_new=index > 2) for index, line in enumerate(header)] + body

    def _method(self, message: str) -> Declaration:
        name = self.rng.choice(["Get", "GetAsync", "AsyncGet", "get", "Watch", "New", "list_all", "ListAll", "import"])
        request, response = (self.rng.choice(["", "", "", "stream "]) + message for _ in range(2))
        return Declaration(f"rpc {name}({request}) returns ({response})")

    def _message(self, scope: str, depth: int) -> Declaration:
        rng, name = self.rng, self._type_name()
        members = [self._enum(f"{scope}.{name}")] if rng.random() < 0.2 else []
        if depth < 2 and rng.random() < 0.25:
            members.append(self._message(f"{scope}.{name}", depth + 1))
        self.types.append(f".{scope}.{name}")
        count = rng.choice([0, 1] if depth else [2, 3, 4, 5])
        members += [self._field(in_oneof=False, is_plain=index == 1) for index in range(count)]
        if rng.random() < 0.3:
            fields = [self._field(in_oneof=True) for _ in range(rng.choice([1, 2]))]
            members.append(Declaration(f"oneof {self._field_name()}", fields))
        rng.shuffle(members)
        return Declaration(f"message {name}", members)

    def _field(self, in_oneof: bool, is_plain: bool = False) -> Declaration:
        rng = self.rng
        held = rng.choice(self.types if rng.random() < 0.45 else SCALARS)
        labels = {"proto2": ["optional "] * 3, "proto3": ["", "", "optional "]}.get(self.syntax, [""] * 3)
        label = "" if in_oneof else rng.choice([*labels, "repeated ", "repeated ", "map"])
        options = ""
        if label == "map":
            label, held = "", f"map<{rng.choice(['string', 'int32'])}, {held}>"
        elif held == "int32" and label != "repeated " and self.syntax != "proto3" and rng.random() < 0.5:
            options = " [default = 7]"
        elif held in ("bytes", "string") and self.syntax != "2024" and rng.random() < 0.15:
            options = f" [ctype = {rng.choice(['CORD', 'CORD', 'STRING_PIECE'])}]"
        elif held == "int64" and rng.random() < 0.3:
            options = f" [jstype = {rng.choice(['JS_STRING', 'JS_NUMBER'])}]"
        plain = f"{held} {self._field_name(is_plain)} = {self._next()}"
        former = ""
        if options:
            former = f"{label}{plain};\n"
        elif label == "optional " and self.syntax == "proto3" and rng.random() < 0.5:
            former = f"{plain};\n"
        return Declaration(f"{label}{plain}{options}", former=former)

    def _enum(self, scope: str) -> Declaration:
        rng, name = self.rng, self._type_name()
        prefix = "".join(f"_{letter}" if letter.isupper() else letter for letter in name).strip("_").upper()
        values = [Declaration(f"{prefix}_UNSET = 0", can_be_new=False)]
        for number in range(1, rng.choice([2, 3, 4])):
            value = f"{prefix}_{rng.choice(VALUE_ENDINGS)}"
            if rng.random() < 0.2:
                value = self._one_of(f"{VALUE_WORDS} {name}_MAX {name}_Name {self.stems[0].upper()}")
            values.append(Declaration(f"{value} = {number}"))
        self.types.append(f".{scope}.{name}")
        return Declaration(f"enum {name}", values)

    def _field_name(self, is_plain: bool = False) -> str:
        rng, stem = self.rng, self.stems[0] if is_plain or self.rng.random() < 0.9 else self.stems[1]
        chance = rng.random()
        if chance < 0.3 or is_plain:
            return stem
        if chance < 0.8:
            return self._one_of(FIELD_PATTERNS.replace("*", stem))
        if chance < 0.85:
            return self._one_of(f"{stem.upper()} {_pascal(stem)} {stem[0]}{_pascal(stem)[1:]}")
        return self._one_of(FIELD_WORDS)

    def _type_name(self) -> str:
        rng, stem = self.rng, self.rng.choice(["Order", "Item", _pascal(self.stems[0])])
        chance = rng.random()
        if chance < 0.5:
            return stem
        if chance < 0.88:
            return self._one_of(TYPE_PATTERNS.replace("*", stem))
        return self._one_of(TYPE_WORDS)

    def _one_of(self, awkward_names: str) -> str:
        self.awkward.add(name := self.rng.choice(awkward_names.split()))
        return name

    def _next(self) -> int:
        self.number += 1
        return self.number
