"""One module a detector. Each has `find(survey)`, which yields leads."""
