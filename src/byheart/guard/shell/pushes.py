"""Where a `git push` goes, with whatever it leaves unsaid taken from git's settings."""

from __future__ import annotations

from byheart.guard.globs import fits_glob
from byheart.machine.git_files import HEADS, setting_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.calls import Call
    from byheart.guard.shell.step import Step

_EVERY_BRANCH = "*"
_CURRENT_BRANCH = ("HEAD", "@")


class Push:
    """The remote of one `git push` step, and the refs that it changes there."""

    def __init__(self, step: Step) -> None:
        self._call = call = step.call
        self._branch = step.checkouts.branch(step.cwd)
        git = step.disk.git_files(step.cwd)
        self._settings = git.settings() if git else {}
        for setting in call.values("-c"):
            name, _, value = setting.partition("=")
            self._settings.setdefault(setting_name(name), []).append(value)

        self.remote = call.operands[0] if call.operands else self._default_remote()
        self.refspecs = call.operands[1:] or self._default_refspecs()
        """As they were typed, or else as git would supply them."""

    def destination(self, refspec: str) -> str | None:
        """Return the branch, glob of branches or other ref that one of `refspecs` changes.

        Return None for the current branch where there is none, or it is not known.
        """
        name = written_destination(refspec)
        if name in _CURRENT_BRANCH:
            return self._branch
        if ":" in refspec or self._call.has("--delete"):
            return name
        for configured in self._configured_refspecs():
            source, colon, _ = configured.lstrip("+").partition(":")
            if colon and source.removeprefix(HEADS) == name:
                return written_destination(configured)
        return self._upstream_if_pushed_to(name) or name

    def destinations(self) -> list[str]:
        """Return the destination of each refspec, where it is known."""
        return [name for name in map(self.destination, self.refspecs) if name]

    def branches(self) -> list[str]:
        """Return the destinations that are branches or globs of them."""
        return [name for name in self.destinations() if not name.startswith("refs/")]

    def refspecs_among(self, operands: list[str]) -> list[str] | None:
        """Return the refspecs among a rule's operands, or None if it names another remote."""
        remote, *refspecs = operands
        if fits_glob(self.remote, remote):
            return refspecs
        return None if refspecs else [remote]  # Alone, it may be the branch: `git push main`.

    def _setting(self, name: str) -> str:
        return self._settings.get(name, [""])[-1]

    def _default_remote(self) -> str:
        return (
            self._call.last_value("--repo")
            or self._setting(f"branch.{self._branch}.pushremote")
            or self._setting("remote.pushdefault")
            or self._setting(f"branch.{self._branch}.remote")
            or "origin"
        )

    def _configured_refspecs(self) -> list[str]:
        return self._settings.get(f"remote.{self.remote}.push", [])

    def _default_refspecs(self) -> list[str]:
        call = self._call
        if call.has("--all", "--mirror") or self._setting(f"remote.{self.remote}.mirror") == "true":
            return [_EVERY_BRANCH]
        if call.has("--tags"):
            return ["refs/tags/*"]
        if configured := self._configured_refspecs():
            return configured
        mode = self._setting("push.default")
        if mode == "matching":
            return [_EVERY_BRANCH]
        if mode == "nothing":
            return []
        upstream = self._upstream_if_pushed_to(self._branch)
        return [f"HEAD:{upstream}" if upstream else "HEAD"]

    def _upstream_if_pushed_to(self, branch: str | None) -> str:
        """Return a branch's upstream if `push.default` sends it there, or else an empty string."""
        if self._setting("push.default") not in ("upstream", "tracking"):
            return ""
        return self._setting(f"branch.{branch}.merge").removeprefix(HEADS)


def written_destination(refspec: str) -> str:
    """Return `main` for `main`, `+HEAD:main` and `fix:refs/heads/main`, and `*` for `:`."""
    name = refspec.lstrip("+").rpartition(":")[2]
    if name in ("", "refs/*"):
        return _EVERY_BRANCH
    return name.removeprefix(HEADS).removeprefix("heads/")


def separate_pushes(call: Call) -> list[list[str]]:
    """Return a push as one command for each kind of refspec in it: plain, forced and deleting.

    The `+` of `git push origin +fix main` forces `fix` alone. Any other call gives no commands.
    """
    refspecs = call.operands[1:] if call.is_git_push else []
    marks = {refspec: refspec[:1] if refspec[:1] in "+:" else "" for refspec in refspecs}
    return [
        [word for word in call.argv if marks.get(word, mark) == mark]
        for mark in dict.fromkeys(marks.values())
    ]
