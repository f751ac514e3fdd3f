"""The names of the three brains that byheart writes to. The hook imports this on every call."""

PERSONAL = "personal"
REPO = "repo"
TEAM = "team"
