"""What is true of this machine: its folders, settings, projects and local state."""
