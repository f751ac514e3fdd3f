"""Brains in PostgreSQL, one to a tenant. Only the `server` extra can import these modules."""
