"""Turn transcripts into digests, on request or in the background."""
