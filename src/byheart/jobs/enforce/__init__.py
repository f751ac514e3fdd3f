"""`enforce`: try the checks that are suggested for a project's rules, and store those taken."""
