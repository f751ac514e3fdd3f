"""`check`: the rules, held against changes that no hook saw."""
