"""Open the import paths that `-I` and `import-paths` name."""

from apigold.files.prefixed import under_prefix
from apigold.files.tree import Folder, Tree
from apigold.project.settings import SchemaSettings


def import_folders(wanted: SchemaSettings, tree: Tree) -> list[Folder]:
    """Open each import path, which is a folder, an archive such as a jar or a wheel, or a descriptor set."""
    return [under_prefix(root.prefix, open_import_path(root.folder, tree)) for root in wanted.import_paths]


def open_import_path(path: str, tree: Tree) -> Folder:
    if tree.kind(path) != "file":
        return tree.folder(path)
    from apigold.files import archive
    from apigold.layout.descriptor_folder import DescriptorFolder

    return archive.ArchiveFolder(path, tree) if path.endswith(archive.SUFFIXES) else DescriptorFolder(path, tree)
