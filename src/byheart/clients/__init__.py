"""Agent clients: their hook payloads, their answers and their config."""
