"""The algorithms that run compiled grammars on rows of symbol codes."""
