"""Read a rule's words, and suggest the check or the trigger that they call for.

`suggesting.suggest` is the way in. It needs no model, and returns a `candidate`.

- `spans` sets aside what the text spells out, and `respellings.toml` takes out its synonyms.
- `clauses` and `ban_forms` split it into `directives`, and `places` says where each holds.
- `common_rules` knows the rules that many teams write, and the recipes for them.
- `named_bans` and `orders` build a check from what a directive spells out. The first takes a `ban`
  apart, and hands it to `path_bans`, `command_bans` or `code_patterns`.
- `waits` reads what must be run, read or updated first, with `timing` and `project_commands`.
- `messages` reads the form of commit messages, titles and branch names.
- `triggers` finds when to show a rule that no check can judge.
- `verbs` groups the verbs that rules use, and `tables` reads the two TOML files.

In the patterns, `§` and a number is the mark that stands for a span: `§0` for the first.
"""
