// Written by `byheart setup`, which replaces this file; `byheart setup --remove` deletes it.
// It passes the callbacks of OpenCode or Kilo to byheart's hook as JSON and applies the answers.
import { execFile } from "node:child_process";

const COMMAND = [];
const CLIENT = COMMAND.at(-1); // Nothing else in a payload tells the two apart.
const TIMEOUT_MS = 30_000;
const WARNING = "byheart did not run, so your rules are not being checked. Run: byheart doctor";

const run = (payload) =>
  new Promise((resolve, reject) => {
    const [program, ...args] = COMMAND;
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    const child = execFile(program, args, { timeout: TIMEOUT_MS }, done);
    child.stdin.on("error", () => {}); // A hook that is gone is reported through `done`.
    child.stdin.end(JSON.stringify(payload));
  });

// An exception that escapes a callback stops the agent, so only a denial may.
const safely =
  (callback) =>
  async (...args) => {
    try {
      return await callback(...args);
    } catch {
      return undefined;
    }
  };

export const Byheart = async ({ client, directory }) => {
  const headless = process.argv.includes("run");
  const sessions = new Map();
  const fresh = new Set();
  const openings = new Map();
  let servers = [];

  const tell = safely(async (message) => {
    if (headless) console.error(message);
    else await client.tui.showToast({ body: { message, variant: "warning" } });
  });

  const describe = safely(async (id) => {
    if (!sessions.has(id)) sessions.set(id, (await client.session.get({ path: { id } })).data);
    return sessions.get(id);
  });

  // A subagent has a session of its own, but belongs to the conversation at the root.
  const rootOf = async (id) => {
    const parent = (await describe(id))?.parentID;
    return parent ? rootOf(parent) : id;
  };

  const hook = async (name, input, more) => {
    try {
      const root = await rootOf(input.sessionID);
      const parent = root === input.sessionID ? undefined : root;
      const agent = sessions.get(input.sessionID)?.agent;
      const payload = { hook_event_name: name, directory, headless, servers, parent, agent, input };
      const answer = JSON.parse(await run({ client: CLIENT, ...payload, ...more }));
      // The hook answers with `systemMessage` if it fails before it knows the client.
      const notice = answer.notice ?? answer.systemMessage;
      if (notice) tell(notice);
      return answer;
    } catch {
      tell(WARNING);
      return {};
    }
  };

  // OpenCode keeps no system text between requests, so the opening text is kept here. A session
  // that was resumed has lost it just as one that was compacted has.
  const opening = (sessionID) => {
    if (!openings.has(sessionID)) {
      const source = fresh.delete(sessionID) ? "startup" : "compact";
      openings.set(sessionID, hook("experimental.chat.system.transform", { sessionID }, { source }));
    }
    return openings.get(sessionID);
  };

  const holdBack = async (id) => {
    if ((await rootOf(id)) !== id) return;
    const { decision, reason } = await hook("session.idle", { sessionID: id });
    // A headless run ends as soon as its session goes idle, so nothing can hold it back.
    if (decision !== "deny" || headless) return;
    const parts = [{ type: "text", text: reason, synthetic: true }];
    await client.session.promptAsync({ path: { id }, body: { ...sessions.get(id)?.turn, parts } });
  };

  // A command that is refused never reaches `tool.execute.after`.
  const reportError = async ({ tool, state, sessionID, callID }) => {
    if (tool !== "bash" || state?.status !== "error") return;
    await hook("tool.execute.error", { sessionID, callID }, { output: { error: state.error } });
  };

  return {
    config: safely((config) => {
      servers = Object.keys(config.mcp ?? {});
    }),
    event: safely(async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        sessions.set(properties.info.id, { ...properties.info });
        fresh.add(properties.info.id);
      }
      if (type === "session.compacted") openings.delete(properties.sessionID);
      if (type === "session.idle") await holdBack(properties.sessionID);
      if (type === "message.part.updated") await reportError(properties.part);
    }),
    "experimental.chat.system.transform": safely(async ({ sessionID }, output) => {
      const { context } = sessionID ? await opening(sessionID) : {};
      if (context) output.system.push(context);
    }),
    "chat.message": safely(async ({ sessionID }, { message, parts }) => {
      await opening(sessionID);
      const session = sessions.get(sessionID);
      if (session) session.turn = { agent: message.agent, model: message.model };
      const output = { parts: parts.filter((part) => part.type === "text") };
      const { context } = await hook("chat.message", { sessionID }, { output });
      if (!context) return;
      const { id, messageID } = parts.at(-1);
      parts.push({ id: `${id}b`, sessionID, messageID, type: "text", text: context, synthetic: true });
    }),
    "tool.execute.before": async (input, output) => {
      const { decision, reason } = await hook("tool.execute.before", input, { output });
      if (decision === "deny") throw new Error(reason);
    },
    "tool.execute.after": safely(async (input, output) => {
      const result = { output: output.output, metadata: { exit: output.metadata?.exit } };
      const more = ["bash", "grep"].includes(input.tool) ? { output: result } : {};
      const { context, output: cleaned } = await hook("tool.execute.after", input, more);
      if (cleaned) output.output = cleaned;
      if (!context) return;
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: context });
      else output.output += `\n\n${context}`;
    }),
  };
};
