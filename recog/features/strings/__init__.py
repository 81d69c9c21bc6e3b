"""Features of strings and of lists of tokens."""
