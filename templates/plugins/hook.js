import { execFile } from "node:child_process";

const program = "PROGRAM";
export const agent = "AGENT";

/**
 * Passes an event to `brain hook`. It never fails, and gives "" where brain has nothing to say or is not installed.
 * @param {"start" | "prompt" | "tool" | "stop" | "compact" | "end"} event
 * @param {object} input In the shape of the input of Claude Code's hooks.
 * @returns {Promise<string>} Text for the model; at a stop, for the user.
 */
export function hook(event, input) {
  const output = new Promise((resolve) => {
    const child = execFile(program, ["hook", event, "--agent", agent], { timeout: 10_000, windowsHide: true },
      (_error, stdout) => resolve(stdout));
    child.stdin?.on("error", () => {}).end(JSON.stringify(input));
  });
  return output
    .then(JSON.parse)
    .then((answer) => answer.systemMessage ?? answer.hookSpecificOutput.additionalContext)
    .catch(() => "");
}
