"""The doors that listen for calls: the HTTP API, MCP and the review pages."""
