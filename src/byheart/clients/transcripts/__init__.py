"""The clients' records of past conversations, one module a format."""
