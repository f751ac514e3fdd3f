"""`lint`: find what is wrong with the files of a brain."""
