"""One module a verb: each plans a ChangeSet from a view of a brain, or refuses."""
