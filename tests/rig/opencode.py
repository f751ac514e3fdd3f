"""OpenCode, over OpenAI chat completions. A turn with `tokens=990_000` makes it compact."""

from .driver import DUMMY_KEY, Driver, save
from .script import Call

# A run is over before Bun's optimising compilers could pay for themselves.
LESS_COMPILING = {
    "BUN_JSC_useFTLJIT": "0",
    "BUN_JSC_thresholdForJITAfterWarmUp": "2000",
    "BUN_JSC_thresholdForOptimizeAfterWarmUp": "10000",
}


class OpenCode(Driver):
    name = "opencode"
    program = "opencode"
    schema = "https://opencode.ai/config.json"

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": DUMMY_KEY},
            "models": {"model": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        config = {
            # OpenCode adds this line itself where it is missing.
            "$schema": self.schema,
            "model": "scripted/model",
            "provider": {"scripted": provider},
        }
        save(self.home / f".config/{self.name}/{self.name}.json", config)
        save(self.root / "models.json", {})

    def client_env(self):
        features = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        disabled = {f"{self.name.upper()}_DISABLE_{feature}": "1" for feature in features}
        # An empty catalogue, in place of a built-in one that takes a second to read.
        models = {f"{self.name.upper()}_MODELS_PATH": str(self.root / "models.json")}
        return {**disabled, **models, **LESS_COMPILING, "npm_config_offline": "true"}

    def argv(self, prompt, resume, approve):
        args = ["run", "--format", "json", *(["--auto"] if approve else [])]
        return [*args, *(["--continue"] if resume else []), *prompt.split(" ")]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run a command"})

    def read(self, path):
        return Call("read", {"filePath": str(self.project / path)})

    def write(self, path, content):
        return Call("write", {"filePath": str(self.project / path), "content": content})

    def edit(self, path, old, new):
        change = {"oldString": old, "newString": new}
        return Call("edit", {"filePath": str(self.project / path), **change})

    def mcp(self, tool, args):
        return Call(f"byheart_{tool}", args)

    def subagent(self, prompt, turns):
        task = {"description": "A task", "prompt": prompt, "subagent_type": "general"}
        return [Call("task", task), *turns]
