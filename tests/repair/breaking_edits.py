"""Makes random breaking edits to one message or enum of a .proto file, and checks what `--fix` makes of them."""

import re
from dataclasses import dataclass

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor
from support import protoc

from apigold.layout.scanning import declarations, kind_and_name

NUMBER = re.compile(rb"(?<==)(\s*)(-?\d+)\b")
PLAIN_SCALAR = re.compile(rb"(optional |repeated |required )?(u?int\d\d|bool|string|bytes|float|double) (\w+ += +\d+;)")
ADDED = "added_by_author"


@dataclass
class Member:
    start: int
    end: int
    text: bytes
    number: int
    in_oneof: bool = False

    def written(self):
        return NUMBER.sub(lambda found: found[1] + b"%d" % self.number, self.text, count=1)


class EditedType:
    """A message or enum to edit. Afterwards `added` names its new members, and `changed` its redeclared fields."""

    def __init__(self, source, block, chance):
        self.source, self.chance, self.is_enum = source, chance, kind_and_name(block)[0] == "enum"
        self.label = b"" if re.search(rb'"proto3"|edition *=', source) else b"optional "
        self.reserved = [
            int(each.words[1]) for each in block.body if re.match(r"reserved \d+ ", " ".join([*each.words, ""]))
        ]
        self.members, self.added, self.changed, self.deleted_any = [], [], [], False
        for outer in block.body:
            is_oneof = kind_and_name(outer)[0] == "oneof"
            for each in outer.body if is_oneof else [outer]:
                text = source[each.start : each.end]
                if kind_and_name(each)[0] in ("member", "group") and (number := NUMBER.search(text)):
                    self.members.append(Member(each.start, each.end, text, int(number[2]), is_oneof))

    def edited(self):
        """Make one to three edits, and return the whole file."""
        kinds = [self.insert, self.shuffle, self.delete, self.take_reserved]
        kinds += [] if self.is_enum else [self.reuse, self.retype, self.relabel]
        for kind in self.chance.sample(kinds, self.chance.randint(1, 3)):
            if self.live():
                kind(self.chance.choice(self.live()))
        source = self.source
        for member in sorted(self.members, key=lambda member: (member.start, member.end), reverse=True):
            source = source[: member.start] + member.written() + source[member.end :]
        return source

    def live(self):
        return [member for member in self.members if member.text and member.start < member.end]

    def add(self, beside, number):
        name = f"{ADDED}_{'abc'[len(self.added)]}"
        # No old field has this type. A newcomer with the type of a deleted field would look like a rename.
        label = b"" if beside.in_oneof else self.label
        self.added.append(name.upper() if self.is_enum else name)
        text = (b"" if self.is_enum else label + b"sfixed32 ") + self.added[-1].encode() + b" = 0; "
        self.members.append(Member(beside.start, beside.start, text, number))

    def insert(self, member):
        if self.is_enum and self.deleted_any:  # A new value on a deleted value's number would look like a rename.
            return
        number = member.number
        for each in self.members:
            each.number += each.number >= number
        self.add(member, number)

    def shuffle(self, member):
        some = self.chance.sample(self.live(), min(len(self.live()), 4))
        for each, number in zip(some, sorted(each.number for each in some), strict=True):
            each.number = number

    def delete(self, member):
        is_plain = member.text.endswith(b";") and b"sfixed" not in member.text
        is_changed = any(re.search(rb"\b%b\b" % name.encode(), member.text) for name in self.changed)
        if is_plain and not is_changed and not (self.is_enum and self.added):
            member.text, self.deleted_any = b"", True

    def reuse(self, member):
        self.delete(member)
        if not member.text:
            self.add(member, member.number)

    def take_reserved(self, member):
        if self.reserved and not (self.is_enum and self.deleted_any):
            self.add(self.live()[-1], self.chance.choice(self.reserved))

    def retype(self, member):
        if found := PLAIN_SCALAR.fullmatch(member.text):
            self.redeclare(member, (found[1] or b"") + b"sfixed64 " + found[3])

    def relabel(self, member):
        if not member.in_oneof and (found := PLAIN_SCALAR.fullmatch(member.text)):
            label = self.label if found[1] == b"repeated " else b"repeated "
            self.redeclare(member, label + found[2] + b" " + found[3])

    def redeclare(self, member, text):
        member.text = text
        self.changed.append(text.partition(b"=")[0].split()[-1].decode())


def editable_types(source):
    return [(name, each) for name, each in declarations(source) if kind_and_name(each)[0] in ("message", "enum")]


def compiled(root, name, scratch, *import_paths):
    """Compile a file with protoc itself, and return a pool that holds it."""
    protoc(root, *(f"-I{path}" for path in import_paths), "--include_imports", f"-o{scratch}", name)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(scratch.read_bytes()).file:
        pool.Add(file)
    return pool


def check_repair(edit, name, old_pool, new_pool, restores_deleted):
    """Assert that the author's additions are still there, and that old records read the same."""
    if edit.is_enum:
        old, new = ({v.name: v.number for v in pool.FindEnumTypeByName(name).values} for pool in (old_pool, new_pool))
        assert all(added in new and new[added] not in old.values() for added in edit.added)
        assert all(new.get(value, None if restores_deleted else number) == number for value, number in old.items())
        return
    old, new = old_pool.FindMessageTypeByName(name), new_pool.FindMessageTypeByName(name)
    fresh = [field.name for field in new.fields if field.name not in old.fields_by_name]
    assert set(edit.added) <= set(fresh) and len(fresh) == len(edit.added) + len(set(edit.changed))
    for field in old.fields:
        written = _record_with(field)
        read = message_factory.GetMessageClass(new)()
        read.MergeFromString(written.SerializePartialToString())
        is_gone = field.name not in new.fields_by_name
        assert not (is_gone and restores_deleted)
        assert str(read) == ("" if is_gone else str(written))


def _record_with(field):
    """Return a message in which only this field is set."""
    record = message_factory.GetMessageClass(field.containing_type)()
    value = getattr(record, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        key, entry = field.message_type.fields
        if entry.message_type:
            value.get_or_create(_sample(key))
        else:
            value[_sample(key)] = _sample(entry)
    elif hasattr(value, "extend"):
        value.add() if field.message_type else value.append(_sample(field))
    elif field.message_type:
        value.SetInParent()
    else:
        setattr(record, field.name, _sample(field))
    return record


def _sample(field):
    if field.enum_type:
        return field.enum_type.values[-1].number
    samples = {FieldDescriptor.TYPE_STRING: "a", FieldDescriptor.TYPE_BYTES: b"a", FieldDescriptor.TYPE_BOOL: True}
    return samples.get(field.type, 7)
