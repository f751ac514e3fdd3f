"""A machine's side of a team: its login, its replica, and its writes to the server."""
