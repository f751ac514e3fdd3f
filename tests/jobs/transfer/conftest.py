import json
import os
import subprocess

import pytest

from byheart.cli import main


class Shop:
    """A git repository whose project is `shop`, and the command line run inside it."""

    def __init__(self, root, capsys):
        self.root, self._capsys = root, capsys

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def files(self):
        inside = (p for p in self.root.rglob("*") if p.is_file() and ".git" not in p.parts)
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in inside}

    def text(self, *arguments, status=0):
        self._capsys.readouterr()
        code = main.run([str(argument) for argument in arguments])
        printed = self._capsys.readouterr()
        assert code == status, printed
        return printed.out

    def __call__(self, *arguments, status=0):
        return json.loads(self.text(*arguments, "--json", status=status))

    def refusal(self, *arguments):
        return self(*arguments, status=2)["error"]

    def rules(self):
        return sorted(rule["text"] for rule in self("rules", "--all")["rules"])

    def rule(self, text, *flags):
        return self("remember", text, "--rule", *flags)["id"]


@pytest.fixture
def shop(tmp_path, monkeypatch, capsys):
    for name in [name for name in os.environ if name not in ("PATH", "SYSTEMROOT")]:
        monkeypatch.delenv(name)
    home = tmp_path / "home"
    for name, value in {"HOME": home, "USERPROFILE": home, "BYHEART_DEBUG": 1}.items():
        monkeypatch.setenv(name, str(value))
    subprocess.run(["git", "init", "-q", home / "shop"], check=True)
    monkeypatch.chdir(home / "shop")
    return Shop(home / "shop", capsys)
