"""aider, which has no hooks: byheart only reads its transcripts."""

TITLE = "aider"
