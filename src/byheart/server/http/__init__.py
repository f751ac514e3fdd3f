"""`byheart serve`: brains over HTTP and MCP. It needs the `server` extra."""
