"""Finds what an edit does to generated identifiers, by running the language models on the declarations it affects."""
