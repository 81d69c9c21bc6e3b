"""Fuzzy C-means, for tables and for images."""
