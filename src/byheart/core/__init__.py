"""What every door calls: the brains of one caller, the one write path, and the reads."""
