"""Claude Code, over Anthropic Messages. The prompt `/compact` makes it compact."""

from .driver import DUMMY_KEY, Driver
from .script import Call


class ClaudeCode(Driver):
    name = "claude-code"
    program = "claude"

    def configure(self):
        (self.home / ".claude").mkdir()

    def client_env(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(self.root / "tmp"),
        }

    def argv(self, prompt, resume, approve):
        args = ["-p", prompt, "--output-format", "stream-json", "--verbose"]
        args += ["--permission-mode", "default"]
        if resume:
            args.append("--continue")
        if approve:
            args += ["--allowedTools", "Bash,Grep,Write,Edit,NotebookEdit,Agent,Skill,mcp__byheart"]
        return args

    def shell(self, command):
        return Call("Bash", {"command": command, "description": "Run a command"})

    def read(self, path):
        return Call("Read", {"file_path": str(self.project / path)})

    def write(self, path, content):
        return Call("Write", {"file_path": str(self.project / path), "content": content})

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new}
        return Call("Edit", {"file_path": str(self.project / path), **change})

    def mcp(self, tool, args):
        return Call(f"mcp__byheart__{tool}", args)

    def subagent(self, prompt, turns):
        task = {"description": "A task", "prompt": prompt, "subagent_type": "general-purpose"}
        return [Call("Agent", {**task, "run_in_background": False}), *turns]
