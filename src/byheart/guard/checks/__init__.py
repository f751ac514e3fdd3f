"""The checks. Each yields a breach for every part of an action that fails it."""
