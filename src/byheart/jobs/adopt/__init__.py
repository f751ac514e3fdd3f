"""Moving a client's own memory into the brain, and pointing the client there."""
