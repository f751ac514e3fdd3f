"""Agent clients: a folder for each, beside the code that they share.

`known.py` lists the clients, and `parts.py` says what a client's folder holds.
"""
