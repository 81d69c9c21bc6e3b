"""The plain model of a rule base, compiled to arrays."""
