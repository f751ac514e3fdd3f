"""Keeping a brain in good order: learning, consolidation and lint."""
