"""The source files depend on each other in one direction, and lie in folders of a size that a reader can survey."""

from collections import Counter
from pathlib import Path

import grimp

import apigold


def test_no_two_files_import_each_other():
    """The graph includes imports inside functions and under TYPE_CHECKING."""
    graph = grimp.build_graph("apigold", cache_dir=None)
    imports = {(module, other) for module in graph.modules for other in graph.find_modules_directly_imported_by(module)}
    assert len(imports) > 1000
    assert sorted(pair for pair in imports if pair[::-1] in imports and pair[0] < pair[1]) == []


def test_no_folder_has_more_than_16_source_files():
    counts = Counter(path.parent for path in Path(apigold.__file__).parent.rglob("*.py"))
    assert len(counts) > 20
    assert {folder: count for folder, count in counts.items() if count > 16} == {}
