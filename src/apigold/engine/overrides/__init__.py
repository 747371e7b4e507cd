"""Works out which parts of a schema the config's `[[overrides]]` select."""
