"""What hurts a batch of records, by element of the schema. Findings are not known here."""
