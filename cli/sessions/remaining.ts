// What is left of a launch's work: the prompt that carries its run on, and the prompts that were never sent. Pure.
import type { Argument } from "../../shared/hosts/arguments.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { oneLine } from "../../shared/text/text.ts";
import { type Conversation, endOfPrompt, OUR_MARK } from "./conversation.ts";

const ARGUMENT_CHARS = 200;
const CARRY_ON = `${OUR_MARK} This session was interrupted before its work was finished. Carry on from where it stopped. Do not repeat a tool call that has finished. A subagent or a background job that had not reported back will not do so. It may have done its work, so check before you repeat it.`;
const IN_DOUBT =
  "These calls were under way, and their outcome is unknown. Each may have run in full, in part or not at all, so check before you repeat it:";
const LOST_END =
  "The end of this conversation may have been lost. You may already have done more than it shows, with an outcome that is unknown, so check before you repeat anything.";

export function carryOnPrompt({ openCalls, mayHaveLostEnd }: Conversation): string {
  const calls = openCalls.map(
    ({ name, arguments: args }) => `- ${name} ${oneLine(JSON.stringify(args ?? {}), ARGUMENT_CHARS)}`,
  );
  return [CARRY_ON, ...(mayHaveLostEnd ? [LOST_END] : []), ...(calls.length > 0 ? [IN_DOUBT, ...calls] : [])].join(
    "\n",
  );
}

export function isRunUnfinished({ endsWith }: Conversation, state: TaskState | undefined): boolean {
  // A run may end on a call that hands its result in.
  if (state?.lastRun) return state.lastRun === "unfinished" || endsWith === "request";
  // An earlier release did not note how far a run got. One that it saw cut off may have been awaiting background work.
  return endsWith !== "answer" || (state?.work.is === "cut_off" && state.facts.model !== undefined);
}

/** `valuedOptions` are those of the unsure flags that are known to have taken their word. */
export function promptsIn(all: Argument[], valuedOptions: string[] = []): Argument[] {
  return all.flatMap((one): Argument[] => {
    if (one.is === "unsure") return valuedOptions.includes(one.flag) ? [] : [{ is: "prompt", text: one.value }];
    return one.is === "option" ? [] : [one];
  });
}

/**
 * Which message a prompt became, looking from `from` on: its place, "none" for a command that sent no message, or
 * undefined if it has not been sent. After the messages ["piped one", "two"], the prompt "two" has place 1.
 */
function placeOf([prompt = "", ...later]: string[], sent: string[], from: number): number | "none" | undefined {
  if (from >= sent.length) return undefined;
  const place = sent.findIndex((end, at) => at >= from && end.endsWith(endOfPrompt(prompt)));
  if (place >= 0) return place;
  // A template's message does not look like its name, and an extension may rewrite the first prompt.
  if (!prompt.startsWith("/")) return from === 0 ? 0 : undefined;
  return later.some((text) => sent[from]?.endsWith(endOfPrompt(text))) ? "none" : from;
}

/** `sent` are the ends of the prompts that the session has had since the launch. Hosts send prompts in order. */
export function unsentPrompts(prompts: Argument[], sent: string[]): Argument[] {
  if (sent.length === 0) return prompts;
  const typed = prompts.flatMap((one) => (one.is === "prompt" ? one : []));
  const texts = typed.map(({ text }) => text);
  let sentCount = 0;
  let from = 0;
  for (const index of texts.keys()) {
    const place = placeOf(texts.slice(index), sent, from);
    if (place !== undefined) sentCount = index + 1;
    if (typeof place === "number") from = place + 1;
  }
  return typed.slice(sentCount);
}
