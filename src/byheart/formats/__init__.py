"""One module a file format: text in, drafts out, and items back to text. No I/O."""
