"""`sync`: keep one brain on several machines, through git."""
