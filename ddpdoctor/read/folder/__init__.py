"""Tells a job's own files from the rest of a folder or archive. `selection.py` puts the parts together."""
