"""One module a page. Each is a function from a `PageRequest` to a `Page` or a `Done`."""
