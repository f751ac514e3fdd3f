"""What the clients' `transcripts.py` modules share, and the finding of their files."""
