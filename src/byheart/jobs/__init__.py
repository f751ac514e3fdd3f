"""The work of the larger commands, one module or folder for each."""
