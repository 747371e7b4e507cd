"""The source files depend on each other in one direction."""

import grimp


def test_no_two_files_import_each_other():
    """The graph includes imports inside functions and under TYPE_CHECKING."""
    graph = grimp.build_graph("apigold", cache_dir=None)
    imports = {(module, other) for module in graph.modules for other in graph.find_modules_directly_imported_by(module)}
    assert len(imports) > 1000
    assert sorted(pair for pair in imports if pair[::-1] in imports and pair[0] < pair[1]) == []
