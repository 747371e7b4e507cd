"""The schema as rules see it, with features resolved, maps folded into fields, and ranges as intervals."""
