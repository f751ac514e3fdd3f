"""Digests of past conversations: their files, their search, and where the latest one stopped."""
