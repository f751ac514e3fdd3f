"""What a shell line would really run, write, delete and read."""
