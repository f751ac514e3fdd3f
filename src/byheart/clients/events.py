"""A hook call and its answer, in terms that no client owns. Plain classes, for import speed."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from byheart.guard.action import Action
    from byheart.guard.result import Result

    Kind = Literal[
        "start", "prompt", "before_tool", "after_tool", "subagent", "stop", "end", "other"
    ]
    Decision = Literal["allow", "ask", "block"]

LINE_BEFORE = "line before"
"""The key, in a reply, of an object that is printed on a line of its own before the rest."""

PROBE_SESSION = "byheart-setup"
"""The session in which `setup` and `doctor` try the hook."""


class Traits:
    """What one client can do with the hook's answers, and which events it reports."""

    def __init__(
        self,
        name: str,
        *,
        can_ask: bool = False,
        context_before_tool: bool = True,
        context_at_prompt: bool = True,
        context_at_subagent: bool = True,
        reports_compaction: bool = True,
        reports_subagents: bool = True,
        reports_end: bool = True,
        always_after_tool: bool = True,
        headless_at_start_only: bool = False,
        gives_mcp_instructions: bool = True,
        loads_at_files: tuple[str, ...] = (),
        limit: int = 10_000,
    ) -> None:
        self.name = name
        self.can_ask = can_ask
        """Whether it can ask the user to approve a call. If not, an `ask` becomes a block."""
        self.context_before_tool = context_before_tool
        """Whether context reaches the model before a tool. If not, it is given afterwards."""
        self.context_at_prompt = context_at_prompt
        """Whether context reaches the model with the user's prompt."""
        self.context_at_subagent = context_at_subagent
        """Whether context reaches a subagent at its start. If not, it follows its first tool."""
        self.reports_compaction = reports_compaction
        """Whether it sends a `start` event after compacting a conversation."""
        self.reports_subagents = reports_subagents
        """Whether it sends `subagent` events. If not, context goes into the subagent's prompt."""
        self.reports_end = reports_end
        """Whether it sends an `end` event. If not, any `stop` may be a conversation's last."""
        self.always_after_tool = always_after_tool
        """Whether even the first release's hooks are called after a shell command."""
        self.headless_at_start_only = headless_at_start_only
        """Whether only its `start` event says that nobody is watching."""
        self.gives_mcp_instructions = gives_mcp_instructions
        """Whether an MCP server's instructions reach the model. If not, the hook gives them."""
        self.loads_at_files = loads_at_files
        """Its instruction files, and folders of them, that it loads by the time they apply."""
        self.limit = limit
        """The UTF-8 bytes of context that one answer may carry."""


class Event:
    """One call of the hook."""

    def __init__(
        self,
        client: Traits,
        kind: Kind,
        *,
        name: str,
        session: str,
        cwd: str,
        source: str = "",
        prompt: str = "",
        action: Action | None = None,
        agent_id: str = "",
        agent_type: str = "",
        headless: bool = False,
    ) -> None:
        self.client = client
        self.kind = kind
        self.name = name
        """The client's own name for the event."""
        self.session = session
        self.cwd = cwd
        self.source = source
        """Why a conversation starts: `startup`, `resume` or `compact`."""
        self.prompt = prompt
        """The user's own words: empty for machine text, and without earlier hook context."""
        self.action = action
        self.agent_id = agent_id
        self.agent_type = agent_type
        self.headless = headless
        self.shows_notice: Literal["always", "with a denial", "never"] = "always"
        """When the answer's notice reaches the user."""
        self.repeats_stop = False
        """Whether the agent is ending a turn that a hook has already prolonged."""
        self.call_id = ""
        """What the events of one tool call have in common."""
        self.result: Result | None = None
        """How that call's shell command ended. For one in the background, this can come later,
        with an event of another kind and with no `action`."""
        self.expects_result = client.always_after_tool
        """Whether the hook is sure to be called again if this shell command runs."""


class Answer:
    """The hook's answer to one event. `allow` only means no objection: it never approves a call."""

    def __init__(
        self, decision: Decision = "allow", reason: str = "", context: str = "", notice: str = ""
    ) -> None:
        self.decision = decision
        """At `stop`, a block holds the agent back from ending its turn."""
        self.reason = reason
        self.context = context
        """For the model."""
        self.notice = notice
        """For the user."""
