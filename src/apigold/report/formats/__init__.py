"""The report formats. Each module is named after its `--format`, and has a `render(outcome, style)` function."""
