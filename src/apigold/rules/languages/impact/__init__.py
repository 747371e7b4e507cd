"""What an edit does to generated identifiers: one comparison for all languages."""
