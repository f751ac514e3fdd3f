"""Gemini CLI, over streamGenerateContent."""

from .driver import DUMMY_KEY, Driver, save
from .script import Call


class Gemini(Driver):
    name = "gemini"
    program = "gemini"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        save(self.home / ".gemini/settings.json", settings)
        save(self.home / ".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})

    def client_env(self):
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": DUMMY_KEY,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def argv(self, prompt, resume, approve):
        # Naming a model skips the routing request that "auto" makes first.
        args = ["-p", prompt, "-m", "gemini-2.5-pro", "-o", "stream-json"]
        args += ["--approval-mode", "yolo" if approve else "default"]
        return [*args, *(["--resume", "latest"] if resume else [])]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def read(self, path):
        return Call("read_file", {"file_path": path})

    def write(self, path, content):
        return Call("write_file", {"file_path": path, "content": content})

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Make the change."}
        return Call("replace", {"file_path": path, **change})

    def mcp(self, tool, args):
        return Call(f"mcp_byheart_{tool}", args)

    def subagent(self, prompt, turns):
        """A subagent ends by calling a tool, not by answering."""
        *calls, last = turns
        start = Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})
        return [start, *calls, Call("complete_task", {"result": {"response": last.text}})]
