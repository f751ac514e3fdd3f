"""One module for each page, whose functions turn a `PageRequest` into a `Page` or `Redirect`."""
