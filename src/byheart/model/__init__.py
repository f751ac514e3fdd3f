"""Items, their fields and their Markdown form. Nothing here touches a disk."""
