"""Loads a schema that arrives as descriptors, from a descriptor set, generated code or an archive."""

import os
from collections.abc import Collection, Iterable, Sequence

from google.protobuf import descriptor_pb2 as pb

from apigold.base.errors import ApigoldError, NoSchemaError
from apigold.compiler.compiler import Compiler
from apigold.compiler.dumped import DumpedSchema, nearest_location
from apigold.compiler.dumper import Dumper
from apigold.compiler.positions import spans_of
from apigold.files import text
from apigold.files.tree import Tree
from apigold.layout.dependencies.import_paths import import_folders
from apigold.layout.import_path import ImportPath
from apigold.layout.modules import Layout
from apigold.layout.selection import WELL_KNOWN, select
from apigold.loading.readers.found_file import FoundFile
from apigold.loading.readers.source import Source
from apigold.loading.validation import validate
from apigold.project.settings import SchemaSettings
from apigold.project.workspace import Workspace
from apigold.store.snapshot import Location, Subject


def by_name(found: Iterable[FoundFile]) -> dict[str, FoundFile]:
    """Validate the descriptors and index them by import name. Two different versions of one file are an error."""
    files: dict[str, FoundFile] = {}
    for file in found:
        validate(file.descriptor, file.origin)
        earlier = files.setdefault(file.descriptor.name, file)
        if earlier.is_import and not file.is_import:
            files[file.descriptor.name] = file
        elif file.descriptor.name.startswith(WELL_KNOWN):
            continue  # The libraries in one fat jar may each bring their own version of the well-known types.
        elif earlier is not file and not file.is_import and earlier.descriptor != file.descriptor:
            raise ApigoldError(f"{earlier.origin} and {file.origin} hold different versions of {file.descriptor.name}")
    return files


def with_imports(
    files: Iterable[pb.FileDescriptorProto], import_path: ImportPath, workspace: Workspace
) -> dict[str, pb.FileDescriptorProto]:
    """Return the files by import name, and add the missing imports that can be compiled from the import path."""
    present = {file.name: file for file in files}
    wanted = {name for file in present.values() for name in (*file.dependency, *getattr(file, "option_dependency", ()))}
    missing = [name for name in wanted - present.keys() if import_path.folder_of(name)]
    return Compiler(import_path, workspace).descriptors(missing) | present


class DescriptorSchema(DumpedSchema):
    def __init__(
        self,
        files: Iterable[pb.FileDescriptorProto],
        guarded: Collection[str],
        import_path: ImportPath,
        workspace: Workspace,
    ) -> None:
        self._files = with_imports(files, import_path, workspace)
        self._import_path, self._project = import_path, workspace.project
        dumper = Dumper(self._files, frozenset(guarded))
        dumps = dict(dumper.outlines)
        self._texts: dict[str, bytes] = {}
        for done, name in enumerate(guarded):
            workspace.progress("dumping", done, len(guarded))
            dumps[name], goldens = dumper.dump(name)
            self._texts.update(goldens)
        super().__init__(dumps)

    def read(self, path: str) -> bytes:
        return self._texts[path]

    def locate(self, subjects: Collection[Subject]) -> dict[Subject, Location]:
        places = {}
        for name in {subject.file for subject in subjects} & self._files.keys():
            if self._files[name].HasField("source_code_info"):
                folder = self._import_path.folder_of(name)
                path = folder.disk_path(name) if folder else os.path.join(self._project, name)
                lines = text.decode(folder.read(name)).split("\n") if folder else []
                places[name] = (spans_of(self._files[name]), path, lines)
        return {
            subject: nearest_location(subject, *places[subject.file]) for subject in subjects if subject.file in places
        }


def load_descriptors(
    sources: Sequence[Source], layout: Layout | None, tree: Tree, wanted: SchemaSettings, workspace: Workspace
) -> DescriptorSchema:
    """Load sources of which at least one holds descriptors. `layout` has the .proto files among the sources."""
    import_path = layout.import_path if layout else ImportPath(import_folders(wanted, tree), {})
    workspace.progress("reading", 0, 0)
    found = [file for source in sources for file in source.descriptors(import_path, workspace)]
    if layout:
        for name, file in Compiler(import_path, workspace).descriptors(layout.digests).items():
            found.append(FoundFile(file, import_path.label(name), is_import=name not in layout.digests))
    files = by_name(found)
    own = [name for name, file in files.items() if not file.is_import]
    if not own:
        raise NoSchemaError(f"no schema found in {', '.join(tree.label(source.path) for source in sources)}")
    guarded = select(own, wanted.include, wanted.exclude, tree.is_commit)
    return DescriptorSchema([file.descriptor for file in files.values()], guarded, import_path, workspace)
