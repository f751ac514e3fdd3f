"""The review pages: a thin door onto a brain, on this machine or on a team server."""
