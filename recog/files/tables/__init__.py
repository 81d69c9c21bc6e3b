"""Data files as people save them, and files of results."""
