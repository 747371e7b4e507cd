"""Where .proto files are, what their import names are, and where their imports are found."""
