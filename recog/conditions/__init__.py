"""The condition language of .rules and .tree files: text, then a plain model, then arrays."""
