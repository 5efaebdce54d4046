// A model that works through numbered steps, and takes care after an interruption.
import { bash } from "./rig.ts";

/** The prompt names the task, as `job-7`. Each step leaves a line in the file of that name. */
export function stepsOf({ body: { messages }, raw }, steps: number, pause = 0.1) {
  const job = /job-\d+/.exec(raw)?.[0];
  const results = JSON.stringify(messages.filter(({ role }) => role !== "assistant"));
  const done = Math.max(0, ...[...results.matchAll(/did-(\d+)/g)].map(([, step]) => Number(step)));
  if (done >= steps) return { text: `${job} is finished` };
  const step = `step-${done + 1}`;
  const check =
    results.includes("outcome is unknown") && results.includes(`echo ${step} `) ? `grep -q ${step} ${job} || ` : "";
  return bash(`sleep ${pause}; ${check}echo ${step} >> ${job}; echo did-$((${done} + 1))`);
}

export const allSteps = (steps: number) => Array.from({ length: steps }, (_, n) => `step-${n + 1}\n`).join("");
