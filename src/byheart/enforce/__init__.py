"""Read a rule's words, and suggest the check or the trigger that they call for.

`suggesting.suggest` is the way in. Nothing here reads a disk or needs a model.
"""
