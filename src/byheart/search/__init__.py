"""The disposable index of a brain, and ranking by words and by meaning."""
