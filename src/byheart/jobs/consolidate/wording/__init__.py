"""Whether two texts disagree, judged by their words alone."""
