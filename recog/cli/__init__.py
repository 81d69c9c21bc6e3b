"""The `recog` command."""
