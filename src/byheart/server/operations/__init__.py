"""What can be called over HTTP and MCP.

Each operation is declared once, above the function that carries it out. The parsing of its
arguments, its MCP tool and its place in the OpenAPI document all follow from that declaration.
"""
