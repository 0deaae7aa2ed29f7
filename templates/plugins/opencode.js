// Passes the events of OpenCode or Kilo to `brain hook`. OpenCode 1 and Kilo call `server`, and OpenCode 2 `setup`.
import { agent, hook } from "./hook.js";

/** @typedef {{ sessionID: string }} InSession */
/** @typedef {{ type: string, text?: string, synthetic?: boolean, [field: string]: unknown }} Part */
/** @typedef {{ output?: string, content?: string | Part[], metadata?: { exit?: number } }} Result */

/**
 * The hooks, by the session's id.
 * @param {string} cwd
 * @param {(id: string) => Promise<{ parentID?: string } | undefined>} findSession
 */
function hooksIn(cwd, findSession) {
  /** @type {Map<string, Promise<string>>} */
  const briefings = new Map();
  /** @type {(event: Parameters<typeof hook>[0], id: string, input?: object) => Promise<string>} */
  const send = async (event, id, input) => {
    const parent = (await findSession(id).catch(() => undefined))?.parentID;
    return hook(event, { cwd, session_id: parent ?? id, agent_id: parent && id, ...input });
  };
  /** @param {string} id The system prompt is not stored, so a session starts over in each run of the agent. */
  const briefing = (id) => {
    const text = briefings.get(id) ?? send("start", id, { source: "resume" });
    briefings.set(id, text);
    return text;
  };
  return {
    send,
    briefing,
    /** @type {(id: string, prompt: string) => Promise<string>} */
    prompt: (id, prompt) => briefing(id).then(() => send("prompt", id, { prompt })),
    /** @type {(id: string, name: string, input: unknown, output: unknown, exit: unknown) => Promise<string>} */
    tool: (id, name, input, output, exit) => {
      const result = exit ? { hook_event_name: "PostToolUseFailure", error: output } : { tool_response: output };
      return send("tool", id, { tool_name: name, tool_input: input, ...result });
    },
  };
}

/**
 * @typedef {object} Client
 * @property {{ get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }> }} session
 * @property {{ showToast(request: { body: { message: string, variant: "info" } }): Promise<unknown> }} tui
 */

/** @param {{ directory: string, client: Client }} context */
async function server({ directory, client }) {
  const hooks = hooksIn(directory, async (id) => (await client.session.get({ path: { id } })).data);
  return {
    /** @type {(input: Partial<InSession>, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await hooks.briefing(sessionID));
      if (text) system.push(text);
    },
    /** @type {(input: InSession, output: { parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = typed.length && (await hooks.prompt(sessionID, typed.map((part) => part.text).join("\n")));
      if (text) parts.push({ ...typed[0], id: `${typed[0].id}b`, text, synthetic: true });
    },
    /** @type {(call: InSession & { tool: string, args: unknown }, result?: Result) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (typeof result?.output !== "string") return;
      const text = await hooks.tool(sessionID, tool, args, result.output, result.metadata?.exit);
      if (text) result.output += `\n\n${text}`;
    },
    /** @type {(input: Partial<InSession>, output: { env: Record<string, string> }) => Promise<void>} */
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env[`${agent.toUpperCase()}_SESSION_ID`] = sessionID;
    },
    /** @type {(input: { event: { type: string, properties: InSession } }) => Promise<void>} */
    event: async ({ event }) => {
      if (event.type === "session.compacted") await hooks.send("compact", event.properties.sessionID);
      const message = event.type === "session.idle" && (await hooks.send("stop", event.properties.sessionID));
      if (message) await client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
    },
  };
}

/**
 * @typedef {{
 *   context: InSession & { system: Part[] },
 *   prompt: InSession & { prompt: { text: string } },
 *   "execute.after": InSession & { tool: string, input: unknown, result?: Result },
 *   compaction: InSession,
 *   "experimental.idle": InSession,
 * }} Events
 */
/** @typedef {<Name extends keyof Events>(name: Name, run: (event: Events[Name]) => Promise<void>) => unknown} On */
/**
 * @typedef {object} Context
 * @property {{ directory: string }} location
 * @property {{ hook: On, get(session: InSession): Promise<{ parentID?: string }> }} session
 * @property {{ hook: On }} tool
 */

/** @param {Context} context */
async function setup({ location, session, tool }) {
  const hooks = hooksIn(location.directory, async (sessionID) => session.get({ sessionID }));
  await session.hook("context", async ({ sessionID, system }) => {
    const text = await hooks.briefing(sessionID);
    if (text) system.push({ type: "text", text });
  });
  await session.hook("prompt", async ({ sessionID, prompt }) => {
    const text = await hooks.prompt(sessionID, prompt.text);
    if (text) prompt.text += `\n\n${text}`;
  });
  await tool.hook("execute.after", async (call) => {
    const content = call.result?.content;
    if (!content) return;
    const text = await hooks.tool(call.sessionID, call.tool, call.input, content, call.result?.metadata?.exit);
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
    if (text) call.result = { ...call.result, content: [...parts, { type: "text", text }] };
  });
  await session.hook("compaction", async ({ sessionID }) => void (await hooks.send("compact", sessionID)));
  await session.hook("experimental.idle", async ({ sessionID }) => void (await hooks.send("stop", sessionID)));
}

export default { id: "brain", server, setup };
