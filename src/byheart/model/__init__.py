"""Items, their fields and their Markdown form. Nothing here touches a disk."""

VERSION = "0.2.0"
"""byheart's release. It is here so that the lowest layers need not import the package's top."""
