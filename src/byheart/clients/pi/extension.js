// Written by `byheart setup`, which replaces this file; `byheart setup --remove` deletes it.
// It passes Pi's events to byheart's hook as JSON and applies the answers.
import { execFile } from "node:child_process";

const COMMAND = [];
const LIMITS = { timeout: 30_000, maxBuffer: 64 * 1024 * 1024 };
const WARNING = "byheart did not run, so your rules are not being checked. Run: byheart doctor";
const SHELLS = ["bash", "powershell"];

const run = (payload) =>
  new Promise((resolve, reject) => {
    const [program, ...args] = COMMAND;
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    const child = execFile(program, args, LIMITS, done);
    child.stdin.on("error", () => {}); // A hook that is gone is reported through `done`.
    child.stdin.end(JSON.stringify(payload));
  });

const tellUser = (ctx, message) => {
  try {
    if (ctx.hasUI) return ctx.ui.notify(message, "warning");
  } catch {} // The conversation has been replaced, and its screen with it.
  console.error(message);
};

const hook = async (ctx, name, fields) => {
  const payload = {
    client: "pi",
    hook_event_name: name,
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile(),
    cwd: ctx.cwd,
    headless: !ctx.hasUI,
  };
  const answer = JSON.parse(await run({ ...payload, ...fields }));
  if (answer.systemMessage) tellUser(ctx, answer.systemMessage);
  return answer;
};

// A question that could not be put is not a yes.
const isApproved = async (ctx, question) => {
  try {
    return await ctx.ui.confirm("Allow this?", question);
  } catch {
    return false;
  }
};

const describe = (event) => ({
  tool_name: event.toolName,
  tool_input: event.input,
  tool_use_id: event.toolCallId,
});

// A script that calls a tool is given more of its output than the model would be.
const outputOf = ({ parentToolCallId, structuredContent, content }) =>
  (parentToolCallId && structuredContent?.output) ||
  content.flatMap((part) => part.text ?? []).join("\n");

const hidden = (content) => ({ customType: "byheart", content, display: false });

const lastMessage = (ctx) =>
  ctx.sessionManager.getBranch().findLast(({ type }) => type === "message")?.message;

export default function (pi) {
  const opening = [];
  const startedCommands = new Set();
  let isHeldBack = false;

  // Pi takes an exception in `tool_call` as a denial, so none may escape.
  const on = (name, handler) =>
    pi.on(name, async (event, ctx) => {
      try {
        return await handler(event, ctx);
      } catch {
        tellUser(ctx, WARNING);
      }
    });

  // Until the first prompt the text waits here, so that it comes after the system prompt.
  const tellModel = (ctx, { context }, delivery = { triggerTurn: false }) => {
    if (!context) return;
    if (lastMessage(ctx)) pi.sendMessage(hidden(context), delivery);
    else opening.push(context);
  };

  const start = async (ctx, source, delivery) =>
    tellModel(ctx, await hook(ctx, "session_start", { source }), delivery);

  on("session_start", (_, ctx) => start(ctx, lastMessage(ctx) ? "resume" : "startup"));
  on("session_tree", (_, ctx) => start(ctx, "compact")); // Another branch has not seen the rules.

  // In the middle of a turn, only steering reaches the next request. At its end it would add one.
  on("session_compact", ({ willRetry }, ctx) => {
    const goesOn = willRetry || lastMessage(ctx)?.role === "toolResult";
    return start(ctx, "compact", goesOn ? { deliverAs: "steer" } : undefined);
  });

  on("input", async ({ text, source }, ctx) => {
    isHeldBack = false;
    if (source !== "extension") tellModel(ctx, await hook(ctx, "input", { prompt: text }));
  });

  on("before_agent_start", () => {
    if (opening.length) return { message: hidden(opening.splice(0).join("\n")) };
  });

  on("tool_call", async (event, ctx) => {
    const { decision, reason } = await hook(ctx, "tool_call", describe(event));
    if (decision === "deny") return { block: true, reason };
    if (SHELLS.includes(event.toolName)) startedCommands.add(event.toolCallId);
    if (decision !== "ask") return;
    const subject = event.input.command ?? event.input.path ?? JSON.stringify(event.input);
    if (await isApproved(ctx, `${event.toolName}: ${subject}\n\n${reason}`)) return;
    return { block: true, reason: `The user did not allow this. ${reason}` };
  });

  on("tool_result", async (event, ctx) => {
    startedCommands.delete(event.toolCallId);
    const { toolName, isError, structuredContent } = event;
    const tool_response = [...SHELLS, "grep"].includes(toolName)
      ? { output: outputOf(event), is_error: isError, exit_code: structuredContent?.exit_code }
      : {};
    const answer = await hook(ctx, "tool_result", { ...describe(event), tool_response });
    tellModel(ctx, answer);
    if (!answer.output) return;
    return {
      content: [{ type: "text", text: answer.output }],
      structuredContent: structuredContent && { ...structuredContent, output: answer.output },
    };
  });

  // A command that the user or another extension refuses never reaches `tool_result`.
  on("tool_execution_end", async ({ toolCallId }, ctx) => {
    if (!startedCommands.delete(toolCallId)) return;
    await hook(ctx, "tool_execution_end", { tool_use_id: toolCallId });
  });

  on("agent_before_settle", async ({ outcome, entries }, ctx) => {
    if (outcome !== "completed") return;
    const answer = await hook(ctx, "agent_before_settle", { stop_hook_active: isHeldBack });
    isHeldBack = answer.decision === "deny";
    if (!isHeldBack) return;
    const reason = { type: "custom_message", ...hidden(answer.reason), display: true };
    return { entries: [...entries, reason], continue: true };
  });

  on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload") await hook(ctx, "session_shutdown");
  });
}
