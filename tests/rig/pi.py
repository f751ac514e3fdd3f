"""Pi, over OpenAI chat completions. It asks no approval."""

from .driver import DUMMY_KEY, Driver, save
from .script import Call


class Pi(Driver):
    name = "pi"
    program = "pi"

    def configure(self):
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "api": "openai-completions",
            "apiKey": DUMMY_KEY,
            "models": [{"id": "model"}],
        }
        save(self.home / ".pi/agent/models.json", {"providers": {"scripted": provider}})

    def client_env(self):
        return {"PI_OFFLINE": "1"}

    def argv(self, prompt, resume, approve):
        return ["--model", "scripted/model", *["--continue"] * resume, "-p", prompt]

    def shell(self, command):
        return Call("bash", {"command": command})

    def read(self, path):
        return Call("read", {"path": path})

    def write(self, path, content):
        return Call("write", {"path": path, "content": content})

    def edit(self, path, old, new):
        return Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})

    def mcp(self, tool, args):
        return Call(f"mcp__byheart__{tool}", args)

    def subagent(self, prompt, turns):
        raise NotImplementedError("Pi has no subagents")
