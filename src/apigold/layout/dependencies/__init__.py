"""Find imported files where the project's own build finds them, without using the network."""
