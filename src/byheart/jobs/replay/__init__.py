"""`replay`: try rules on past conversations."""
