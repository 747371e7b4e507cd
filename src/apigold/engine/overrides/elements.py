"""Finds the declaration that a change is about, so that overrides can be matched against it.

The old version's names and options are used. Otherwise a branch could exempt a field in the commit that breaks it.
"""

from collections.abc import Mapping

from apigold.base.full_names import parent_of, qualified, scope_chain, simple_name
from apigold.base.record import Record
from apigold.base.text_tree import Node, child, children, scalar
from apigold.compare.change import Change
from apigold.compare.pair import Schemas
from apigold.ledger.elements import Number, file_owner
from apigold.schema.index import Schema
from apigold.schema.model import Enum, File, Type

_MEMBERS = ("field", "oneof_decl", "extension", "value")
_NodesByName = dict[str, list[Node]]


class SchemaElement(Record):
    """A declaration or a file, with everything that an override can select it by."""

    names: tuple[str, ...]  # The old full name, and the new one unless the wire format breaks. A file has its package.
    file: str
    options: tuple[Node, ...]  # The element's own options, and those of the declarations and the file around it.
    is_file: bool = False
    package: str = ""
    changed_option: str = ""  # The file option that the change is about, if it is about one.


class OldElements:
    def __init__(self, old: Schema) -> None:
        self._old = old
        self._in_types: dict[str, _NodesByName] = {}
        self._in_files: dict[str, _NodesByName] = {}

    def named(self, full_name: str, file_if_new: str = "") -> SchemaElement:
        """Return the old element with this name. A new name gets the options of the old declarations around it."""
        types = [declared for name in scope_chain(full_name) if (declared := self._old.type(name))]
        file = types[0].file if types else self._old.file_declaring(full_name) or self._old.file(file_if_new)
        nodes = [declared.node for declared in types]
        if types and types[0].full_name != full_name:
            nodes += self._members_of(types[0]).get(simple_name(full_name), ())
        if file:
            outside = self._outside_types(file)
            nodes += [file.node, *outside.get(parent_of(full_name), ()), *outside.get(full_name, ())]
        options = tuple(child(node, "options") for node in nodes)
        file_name = file.name if file and file.name else file_if_new
        return SchemaElement((full_name,), file_name, options, package=file.package if file else "")

    def has_member(self, full_name: str) -> bool:
        owner = self._old.type(parent_of(full_name))
        return owner is not None and simple_name(full_name) in self._members_of(owner)

    def _members_of(self, owner: Type) -> _NodesByName:
        """Map the simple name of each member of a type to its node, and for a field in a oneof, to the oneof's too."""
        if owner.full_name not in self._in_types:
            found = self._in_types[owner.full_name] = {}
            oneofs = children(owner.node, "oneof_decl")
            for member in (member for key in _MEMBERS for member in children(owner.node, key)):
                nodes = found.setdefault(scalar(member, "name"), [])
                nodes.append(member)
                if "oneof_index" in member and (index := int(scalar(member, "oneof_index"))) < len(oneofs):
                    nodes.append(oneofs[index])
        return self._in_types[owner.full_name]

    def _outside_types(self, file: File) -> _NodesByName:
        """Map the full names of a file's top-level extensions, services and RPCs to their nodes."""
        if file.name not in self._in_files:
            found = self._in_files[file.name] = {}
            for node in (*children(file.node, "extension"), *children(file.node, "service")):
                name = qualified(file.package, scalar(node, "name"))
                found[name] = [node]
                for rpc in children(node, "method"):
                    found[qualified(name, scalar(rpc, "name"))] = [rpc]
        return self._in_files[file.name]


class ChangedElements:
    def __init__(self, schemas: Schemas, moves: Mapping[str, str]) -> None:
        """`moves` maps the import name of each old file to its new import name."""
        self._schemas, self._old = schemas, schemas.old
        self._old_elements = OldElements(schemas.old)
        self._old_files = {new: old for old, new in moves.items()}
        self._files_by_owner = {file_owner(new): old for old, new in moves.items()}

    def of(self, change: Change) -> list[SchemaElement]:
        """Return the elements that a change affects. Two fields that swap numbers, for example, are one change."""
        old_file = self._old_files.get(change.file, change.file)
        if change.former:
            # A rename breaks the users of the old name, so an override for the new name does not apply.
            files = dict.fromkeys(self._files_by_owner.get(step.owner, old_file) for step in change.steps)
            return [self._old_elements.named(change.former, file) for file in files or [old_file]]
        option = change.at.removeprefix("option ") if change.at else ""
        if change.symbol == change.file:
            return [self._file(old_file, change.file)._replace(changed_option=option)]
        old_name = self._schemas.old_name(change.symbol)
        displaced = self._holders_of_numbers(change)
        is_member = parent_of(change.symbol) == change.scope
        if len(displaced) == 1 and is_member and not self._old_elements.has_member(old_name):
            old_name = displaced[0]  # The member has a new name, so go by the old member with its number.
        own = self._old_elements.named(old_name, old_file)._replace(changed_option=option)
        if self._old.file(own.file) is None and (new_file := self._schemas.new.file(change.file)):
            own = own._replace(package=own.package or new_file.package)
        if not any(level == "wire" for level, _ in change.breaks):
            own = own._replace(names=(old_name, change.symbol))
        return [own, *(self._old_elements.named(name, old_file) for name in displaced if name != old_name)]

    def _file(self, old_name: str, new_name: str) -> SchemaElement:
        old, new = self._old.file(old_name), self._schemas.new.file(new_name)
        packages = tuple(file.package for file in (old, new) if file)
        options = (old.options,) if old else ()
        return SchemaElement(packages, old_name, options, is_file=True, package=packages[0] if packages else "")

    def _holders_of_numbers(self, change: Change) -> list[str]:
        """Return the full names of the old fields or enum values whose numbers the change affects."""
        own_steps = (step for step in change.steps if step.owner == change.scope)
        numbers = dict.fromkeys(step.element.value for step in own_steps if isinstance(step.element, Number))
        owner = self._old.type(self._schemas.old_name(change.scope)) if numbers else None
        if owner is None:
            return []
        if isinstance(owner, Enum):
            return [f"{owner.full_name}.{owner.names_at[n][0]}" for n in numbers if n in owner.names_at]
        return [owner.by_number[n].full_name for n in numbers if n in owner.by_number]
