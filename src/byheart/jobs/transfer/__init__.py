"""Find, read and write the files that are imported and exported."""
