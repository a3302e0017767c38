"""Finds tokens, keys and passwords: by the syntax around a label, by their format, and by their look."""
