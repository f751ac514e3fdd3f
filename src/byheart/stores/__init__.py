"""Where a brain is kept. A store applies a ChangeSet and serves a view; it knows no verb."""
