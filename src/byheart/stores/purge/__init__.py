"""Destroying an item, with every trace of it, in a folder brain and on this machine."""
