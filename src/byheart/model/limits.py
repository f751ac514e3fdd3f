"""Limits that byheart's servers and their clients must agree on."""

MAX_REQUEST = 4 * 1024 * 1024
"""The largest request body, in bytes."""
