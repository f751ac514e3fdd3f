"""Works out what a shell line would run, write, delete and read, without running it.

How a line travels:

1. `cues` splits it into words and says whether any rule could match. Most lines stop here, and no
   other module is imported.
2. `parser` turns it into a `syntax` tree, with `scanner` reading each word. What is not bash goes
   through `loose` instead.
3. `interpreter` walks the tree as bash would, taking every branch. For each command:
   - `expansion` and `braces` turn its words into arguments, using the variables in `state`. An
     argument whose value the line does not show is marked as such (`words`).
   - `calls` sorts the arguments into subcommand, options and operands, and a `step` is recorded.
   - `files` and `redirects` note what the step reads, writes and deletes. `find_command`, `diffs`,
     `rewriting` and `sed_scripts` predict the effects of `find`, `patch` and `sed`.
     `searches` and `file_lists` do so for `grep` and for pipes of names, and `env_files` knows a
     file that is only loaded.
   - `inline_source` finds the program of `python -c` and the like. `inline_syntax` and
     `inline_calls` find its calls, and `inline_programs` what they touch and run.
   - `wrappers` and `item_wrappers` find the commands that it starts, which become steps too.
   - `output` predicts what it prints, for the next command of a pipe or for a redirection.
   - `git_commands` follows the branch in `checkouts`, and adds the options that git implies.
4. `matching` compares the steps with the commands that rules name, and `exceptions` with their
   exceptions. `pushes` tells both where a push goes.

The rest of byheart calls `cues` for the first stage and `reading` for the others. Files are looked
at only through the `Disk` that `read_line` is given.

Two things are compiled beforehand, into plain data whose shape `compiled` describes:

- The table of tools. `table` builds it from `tools.toml` and the user's settings, with `tool_specs`
  and `table_settings`. Teach byheart a tool there if you can, and in code only if you must.
- Each command that a rule names. `patterns` compiles it once `pasted` has repaired it,
  `pattern_cues` lists the words that a matching line must hold, and `spellings` describes it.

When you extend it:

- Whatever the reader learns to find, the cues must let through, or the line is never parsed.
- Work is bounded by the `_MAX_` constants at the top of each module, since a line may be hostile.
  A limit that could hide a breach adds a clause to a step's `gaps`, which the owner is told.
  Listings of the disk are bounded by `guard/listings.py`, and need no limit here.
- A module imports only those below it in the contract "The shell reader has layers", in
  pyproject.toml. Those that few lines need are imported inside functions, to keep the hook quick.
"""

PROGRAM_SUFFIXES = (".exe", ".cmd", ".bat")
"""Endings that Windows adds to a program's name."""
