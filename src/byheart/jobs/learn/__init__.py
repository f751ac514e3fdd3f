"""Finding the standing instructions in what the owner has typed to agents."""
