"""Read a rule's words, and suggest the check or the trigger that they call for.

`suggesting.suggest` is the way in. It needs no model.

- `spans` and `directives` split the text into bans and orders, and `places` says where each holds.
  Synonyms are taken out first, by `respellings.toml`.
- `common_rules` knows the rules that many teams write, and the recipes for them.
- `named_bans`, `code_patterns` and `orders` build a check from what a directive spells out.
- `waits` reads what must be run, read or updated first, with `timing` and `project_commands`.
- `messages` reads the form of commit messages, titles and branch names.
- `triggers` finds when to show a rule that no check can judge.
"""
