// Passes Pi's events to `brain hook`.
import { hook } from "./hook.js";

/**
 * @typedef {object} Context
 * @property {string} cwd
 * @property {{ getSessionId(): string, getBranch(): { type: string, customType?: string }[] }} sessionManager
 * @property {{ notify(text: string, kind: "info"): void }} ui
 */
/**
 * @typedef {object} Events
 * @property {{ prompt: string }} before_agent_start
 * @property {{ toolName: string, input: object, content: object[], isError: boolean }} tool_result
 * @property {object} agent_end
 * @property {object} session_compact
 * @property {object} session_shutdown
 */
/** @typedef {<Key extends keyof Events>(name: Key, run: (event: Events[Key], at: Context) => unknown) => void} On */

/** @param {Context} context */
function session(context) {
  return { session_id: context.sessionManager.getSessionId(), cwd: context.cwd };
}

/** @param {{ on: On }} pi */
export default function (pi) {
  pi.on("before_agent_start", async ({ prompt }, context) => {
    // The start hook speaks only to a session that lacks its briefing. A fork may have its parent's.
    const entries = context.sessionManager.getBranch();
    const last = entries.filter((entry) => entry.type === "compaction" || entry.customType === "brain").at(-1);
    const start = await hook("start", { ...session(context), source: last?.customType ? "fork" : "startup" });
    const texts = [start, await hook("prompt", { ...session(context), prompt })];
    const content = texts.join("\n").trim();
    return content ? { message: { customType: "brain", content, display: false } } : undefined;
  });
  pi.on("tool_result", async ({ toolName, input, content, isError }, context) => {
    const result = isError ? { hook_event_name: "PostToolUseFailure", error: content } : { tool_response: content };
    const text = await hook("tool", { ...session(context), tool_name: toolName, tool_input: input, ...result });
    return text ? { content: [...content, { type: "text", text }] } : undefined;
  });
  pi.on("agent_end", async (_, context) => {
    const text = await hook("stop", session(context));
    if (text) context.ui.notify(text, "info");
  });
  pi.on("session_compact", async (_, context) => void (await hook("compact", session(context))));
  pi.on("session_shutdown", async (_, context) => void (await hook("end", session(context))));
}
