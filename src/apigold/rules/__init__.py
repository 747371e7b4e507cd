"""Pure: a pair in, changes out. A rule's id, texts, example and checks stand together in one module."""
