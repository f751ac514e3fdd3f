"""SpecStory, which saves other clients' conversations: byheart only reads those."""

TITLE = "SpecStory"
