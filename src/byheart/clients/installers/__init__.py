"""What the clients' `setup.py` modules share: editing config files, and the hook's lines."""
