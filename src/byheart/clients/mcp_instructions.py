"""What an agent is told of byheart's tools: by the MCP server or, failing that, by the hook."""

INSTRUCTIONS = """\
byheart is the owner's memory and rules, shared by all their agents and machines.

Look up before you guess. Call `recall` when you start a task, meet an error, or are about to ask \
something the owner may have said before. `lookup` gives one item whole, by key or id. `rules` \
lists what must be obeyed here; call it if you were shown no <rules> block.

Remember when the owner corrects you, states a preference or says "always" or "never", and when \
you learn something that the code does not show and a later conversation would need. Use \
`remember`, not your own memory files. One sentence that makes sense alone; never a secret.
- A lesson is kind "note".
- Something to obey is kind "rule". It needs `scope` (the project, or "global"), a `falsifier`, \
and when to show it: `standing`, `always`, a trigger or a check. If it forbids a command or some \
text, add `forbid_command` or `forbid_text`, and byheart will stop the action.
To correct an item, `revise` it. A refusal says how to fix the call. A write that is "proposed" \
waits for the owner: tell them."""
