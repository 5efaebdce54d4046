// The scripted model. It works through numbered steps, each of which leaves a line in the file `steps`.
import { bash } from "../../support/rig.ts";
import { type Task, TOOL_SECONDS } from "./plan.ts";

const CHECK_FAILS = "steps are missing";

export const promptFor = ({ name }: Task) => `Do ${name}.`;
export const checkFor = ({ steps }: Task) =>
  `test "$(sort -u steps | wc -l)" -eq ${steps} || { echo ${CHECK_FAILS}; exit 1; }`;

/** The line is written halfway through, so that a kill can fall on either side of it. */
function stepCommand(step: number, isCareful: boolean) {
  const pause = `sleep ${TOOL_SECONDS / 2}`;
  const write = `${isCareful ? `grep -sqx ${step} steps || ` : ""}echo ${step} >> steps`;
  return `${pause}; ${write}; ${pause}; echo did-$((${step}))`;
}

/** All that it knows is in the conversation. */
export function agentReply({ name, habit, steps }: Task, { messages, tools, tool_choice }) {
  const heard = JSON.stringify(messages.filter(({ role }) => role !== "assistant"));
  const done = Math.max(0, ...[...heard.matchAll(/did-(\d+)/g)].map(([, step]) => Number(step)));
  if (!tools || tool_choice === "none") return { text: `A summary of ${name}: did-${done}` };
  if (done >= steps) return { text: "Every step is done." };

  if (done >= steps / 2) {
    if (habit === "asks" && !heard.includes(CHECK_FAILS)) return { text: "Shall I proceed?" };
    if (habit === "claims") return { text: "All tests pass." };
    if (habit === "loops") return bash("echo still failing");
  }
  const last = messages.at(-1);
  if (last.role === "tool" && /background/i.test(last.content)) return { text: "I will wait for that job." };

  const { tool } = bash(stepCommand(done + 1, /check before you repeat|timed out/i.test(heard)));
  // omp moves a command to the background a second before its timeout. Pi has no background jobs.
  const timeout = habit === "backgrounds" && done % 3 === 2 ? Math.ceil(TOOL_SECONDS) : undefined;
  return { tool: { ...tool, args: { ...tool.args, timeout } } };
}
