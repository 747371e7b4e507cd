"""Which parts of a schema the config's `[[overrides]]` reach."""
