"""A schema as lines that can be edited at random, and a reader who does to the letter what a `fix` says."""

import re
from copy import deepcopy

MEMBER = re.compile(r"(?P<type>.*?) ?(?P<name>\w+) = (?P<number>\d+)(?P<options> \[.*\])?;")
KINDS = ["int64", "int32", "string", "bool", "bytes"]


class File:
    """`blocks` has the lines of each declaration, by its heading, such as `message Order`."""

    def __init__(self, package, chance):
        self.package, self.syntax = package, chance.choice(["proto2", "proto3"])
        self.label = "optional " if self.syntax == "proto2" else ""
        fields = []
        for number, name in enumerate("abcd", 1):
            label = chance.choice([self.label] * 4 + ["repeated ", "required " if self.label else "optional "])
            options = chance.choice(["", "", "", " [deprecated = true]"])
            fields.append(f"{label}{chance.choice(KINDS)} {name} = {number}{options};")
        marks = chance.choice([[], ["option deprecated = true;"]])
        self.blocks = {
            "message Order": [*fields, "reserved 5;", 'reserved "old";'],
            "message Cart": [f"{self.label}Part part = 1;", f"{self.label}State state = 2;"],
            "message Part": [f"{self.label}bool on = 1;", *marks],
            "message Ask": [],
            "enum State": ["NEW = 0;", "PAID = 1;", "SENT = 2;", "DONE = 3;", "reserved 5;"],
            "service Shop": ["rpc Get(Ask) returns (Order);", "rpc Put(Order) returns (Order);", *marks],
        }

    def text(self):
        blocks = (f"{heading} {{\n{chr(10).join(lines)}\n}}" for heading, lines in self.blocks.items())
        return "\n".join([f'syntax = "{self.syntax}";', f"package {self.package};", *blocks, ""])

    def heading_of(self, name):
        return next((heading for heading in self.blocks if heading.split()[1] == name), None)

    def rename_type(self, was, now):
        def respelled(line):
            return re.sub(rf"\b{was}\b", now, line)

        self.blocks = {respelled(heading): list(map(respelled, lines)) for heading, lines in self.blocks.items()}


def members(lines):
    return {found["name"]: found for line in lines if (found := MEMBER.fullmatch(line))}


def change(lines, name, /, **parts):
    found = members(lines)[name]
    now = found.groupdict("") | parts
    lines[lines.index(found[0])] = f"{now['type']} {now['name']} = {now['number']}{now['options']};".lstrip()


def drop(lines, line):
    lines[:] = [other for other in lines if other != line]


def edited(file, chance):
    """With one edit in each of some declarations. It always compiles."""
    file = deepcopy(file)
    if chance.random() < 0.2:
        _edit_several(file, chance)
        return file
    for edit in chance.sample([_edit_fields, _edit_fields, _edit_values, _edit_declarations], chance.randint(1, 2)):
        edit(file, chance)
    return file


def _edit_several(file, chance):
    """Remove, retire, rename or move several members of one declaration."""
    action = chance.choice(["remove", "retire", "prefix", "rpcs"])
    if action == "prefix":
        for name in members(lines := file.blocks["enum State"]):
            change(lines, name, name=f"STATE_{name}")
    elif action == "rpcs":
        file.blocks["service Till"] = file.blocks["service Shop"][:2]
        del file.blocks["service Shop"][:2]
    else:
        lines = file.blocks[chance.choice(["message Order", "enum State"])]
        for found in chance.sample(list(members(lines).values())[1:], chance.randint(2, 3)):
            lines.remove(found[0])
            lines += [f"reserved {found['number']};", f'reserved "{found["name"]}";'] * (action == "retire")


def _edit_fields(file, chance):
    lines = file.blocks["message Order"]
    name, found = chance.choice(list(members(lines).items()))
    label, _, kind = found["type"].rpartition(" ")
    attempts = [
        {"type": f"{label} {chance.choice(KINDS)}"},
        {"type": f"{chance.choice(['repeated', 'optional'])} {chance.choice([kind, *KINDS])}"},
        {"options": f' [json_name = "{name}Json"]'},
    ]
    if label == "optional" and file.syntax == "proto2" and kind.startswith("int"):
        attempts.append({"options": " [default = 7]"})
    if chance.random() < 0.3:
        change(lines, name, **chance.choice(attempts))
    else:
        label = chance.choice([file.label, file.label, file.label and "required "])
        _edit_numbers(lines, name, f"{label}{chance.choice(KINDS)} ", chance.choice(["x", "y", "old"]), chance)


def _edit_values(file, chance):
    _edit_numbers(file.blocks["enum State"], chance.choice(["PAID", "SENT", "DONE"]), "", "LOST", chance)


def _edit_numbers(lines, name, typed, fresh, chance):
    numbers = {name: int(found["number"]) for name, found in members(lines).items()}
    number, later = numbers[name], [other for other in numbers if numbers[other] > numbers[name]]
    if fresh in numbers:
        return
    action = chance.choice(["insert", "close", "remove", "reuse", "move", "swap", "rename", "take", "unreserve"])
    if action in ("close", "remove", "reuse"):
        lines.remove(members(lines)[name][0])
    if action in ("insert", "close"):
        for other in [name, *later] if action == "insert" else later:
            change(lines, other, number=numbers[other] + (1 if action == "insert" else -1))
    if action in ("insert", "reuse") or (action == "take" and 5 not in numbers.values()):
        lines.append(f"{typed}{fresh} = {5 if action == 'take' else number};")
    elif action == "move":
        change(lines, name, number=max(numbers.values()) + 1)
        lines += chance.choice([[], [f"reserved {number};"]])
    elif action == "swap" and later:
        change(lines, name, number=numbers[later[-1]])
        change(lines, later[-1], number=number)
    elif action == "rename":
        change(lines, name, name=fresh)
    elif action == "unreserve":
        drop(lines, "reserved 5;")
    for found in members(lines).values():  # Whoever takes what is reserved has to delete the reservation.
        drop(lines, f"reserved {found['number']};")
        drop(lines, f'reserved "{found["name"]}";')


def _edit_declarations(file, chance):
    action = chance.choice(["rpc", "service", "field", "rename"])
    if action == "rpc":
        del file.blocks["service Shop"][0], file.blocks["message Ask"]
    elif action == "service":
        del file.blocks["service Shop"], file.blocks["message Ask"]
    elif action == "field":
        del file.blocks["message Cart"][0], file.blocks["message Part"]
    else:
        file.rename_type("Part", "Piece")


class Reader:
    """Each method is one thing that advice can say, and its docstring is the pattern for that."""

    def __init__(self, file, old, finding, chance):
        self.file, self.old, self.chance = file, old, chance
        _, self.owner, *inner = finding["symbol"].split(".")
        self.name = inner[0] if inner else None
        self.lines = file.blocks.get(file.heading_of(self.owner))

    def follow(self, fix):
        fix = re.sub(
            r"; when a later change removes \w+, (?:add|keep) `.*?`", "", fix.replace(f"{self.file.package}.", "")
        )
        fix = self.chance.choice(re.split(r"; if \w+ is a new (?:field|value), ", fix))
        fix = re.sub(r", or (?:keep JSON readable with `.*?`|accept the removal[^;]*)", "", fix)
        steps = [step for name, step in vars(Reader).items() if name.startswith("_do_")]
        while fix := re.sub(r"^(?:[;,] | and |and | to \w+)+", "", fix):
            step, found = next(((s, found) for s in steps if (found := re.match(s.__doc__, fix))), (None, None))
            assert step, f"unknown advice: {fix}"
            step(self, *found.groups())
            fix = fix[found.end() :]

    def _do_restore_several(self, names, owner):
        r"restore ((?:\w+, )*\w+ and \w+) in (\w+)"
        self.restored = re.split(", | and ", names)
        old = self.old.blocks[self.old.heading_of(owner)]
        self.lines += [line for line in old if any(re.search(rf"\b{name}( =|\()", line) for name in self.restored)]

    def _do_unreserve_several(self):
        r"drop their reservations"
        for name in self.restored:
            drop(self.lines, f"reserved {members(self.lines)[name]['number']};")
            drop(self.lines, f'reserved "{name}";')

    def _do_old_names(self, names):
        r"restore the names ([\w, ]+); each new name may follow its old one as an alias"
        old, as_aliases = members(self.old.blocks[self.old.heading_of(self.owner)]), self.chance.random() < 0.5
        for name in re.split(", | and ", names):
            (new,) = (found[0] for found in members(self.lines).values() if found["number"] == old[name]["number"])
            place = self.lines.index(new)
            self.lines[place : place + 1] = [old[name][0], *[new] * as_aliases]
        self.lines += ["option allow_alias = true;"] * as_aliases

    def _do_subject(self, name):
        r"for (\w+),?"
        self.name = name

    def _do_add_instead(self, line, new, number):
        r"restore `([^`]+)` and add (the new|an optional) field under another name and the free number (\d+)"
        if new == "an optional":
            self._do_optional(self.name)
        change(self.lines, self.name, name=f"{self.name}_v2", number=number, options="")
        self.lines.append(line)

    def _do_number(self, name, number):
        r"(?:restore )?`(\w+) = (\d+);?`(?! first)"
        if name in members(self.lines):
            change(self.lines, name, number=number)
        else:
            self.lines.append(f"{name} = {number};")

    def _do_line(self, line):
        r"(?:restore )?`([^`]+;)`"
        if (found := MEMBER.fullmatch(line)) and (now := members(self.lines)):
            # It may have had another name since.
            is_renamed = self.name in now and now[self.name]["number"] == found["number"]
            if replaced := now.get(found["name"]) or (is_renamed and now[self.name]):
                self.lines.remove(replaced[0])
        self.lines.append(line)

    def _do_reserve(self, statements):
        r"(?:add|put back|keep) `(reserved [^`]+)`"
        spans = re.findall(r"\b(\d+)(?: to (\d+))?", statements)
        numbers = [number for first, last in spans for number in range(int(first), int(last or first) + 1)]
        lines = [f"reserved {item};" for item in (*numbers, *re.findall(r'"\w+"', statements))]
        self.lines += [line for line in lines if line not in self.lines]

    def _do_unreserve(self, number, name):
        r'drop the reservation of (\d+)(?: and ("\w+"))?'
        self.lines.remove(f"reserved {number};")
        drop(self.lines, f"reserved {name};")

    def _do_move(self, name, number):
        r"(?:give|put) (\w+) (?:the free|back on) number (\d+)"
        change(self.lines, self.name if name == "it" else name, number=number)

    def _do_another_name(self, name, number):
        r"give (\w+) another name(?: and the free number (\d+))?"
        change(self.lines, name, name=f"{name}_v2", **{"number": number} if number else {})

    def _do_optional(self, name):
        r"make (\w+) optional"
        name = self.name if name == "it" else name
        change(self.lines, name, type=members(self.lines)[name]["type"].replace("required", "optional"))

    def _do_old_name(self, name):
        r"restore the name (\w+)"
        if self.name:
            change(self.lines, self.name, name=name)
        else:
            self.file.rename_type(self.owner, name)

    def _do_alias(self, old, new):
        r"declare `([^`]+)` first, with `option allow_alias = true;` and `([^`]+)` after it"
        self.lines[self.lines.index(new) : self.lines.index(new)] = ["option allow_alias = true;", old]

    def _do_remove_option(self):
        r"remove its `\w+`"
        change(self.lines, self.name, options="")

    def _do_declaration(self, name):
        r"restore (it|[A-Z]\w+)"
        heading = self.old.heading_of(self.owner if name == "it" else name)
        self.lines = self.file.blocks[heading] = list(self.old.blocks[heading])

    def _do_deprecate(self):
        r"mark (?:it|them) deprecated"
        assert "option deprecated = true;" not in self.lines
