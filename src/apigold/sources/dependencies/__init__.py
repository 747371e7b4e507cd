"""Finding imports where the project's own build finds them, with no network."""
