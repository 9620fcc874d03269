"""The searchable store: one SQLite file, and what is derived from it."""
