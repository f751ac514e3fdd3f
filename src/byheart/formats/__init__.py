"""Parse other tools' files into drafts of items, and render items in their formats. No I/O."""
