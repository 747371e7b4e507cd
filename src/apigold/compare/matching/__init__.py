"""Works out which files and types may have changed, and which of them were moved or renamed."""
