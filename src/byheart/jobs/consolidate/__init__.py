"""Finding what has gone stale, doubled or contradictory in a brain. It changes nothing."""
