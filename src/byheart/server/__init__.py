"""The doors that other programs and browsers come through: HTTP, MCP and the review pages."""
