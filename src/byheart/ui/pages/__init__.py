"""One module a page. Each is a function from a `Visit` to a `Page` or a `Done`."""
