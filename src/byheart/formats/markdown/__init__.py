"""Cut a page of instructions into rules that make sense alone, and the rest."""
