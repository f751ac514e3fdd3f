"""The `import` verb: add many drafts in one operation.

A draft that cannot be imported is skipped and reported, and does not stop the others. Each
imported item carries a fingerprint of its source, so importing again only applies what changed.
"""
