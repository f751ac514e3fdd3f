"""One module for each page. Its functions take a `PageRequest`, and return a `Page` or `Saved`."""
