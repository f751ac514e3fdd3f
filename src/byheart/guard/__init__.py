"""Rules compiled for speed, and the evaluator that decides what is shown and what is stopped."""
