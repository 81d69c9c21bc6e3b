"""Rule files in each language, read onto the plain model and written from it."""
