"""Putting byheart into each client's config, and taking it out again."""
