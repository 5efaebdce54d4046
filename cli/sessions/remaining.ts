// What is left of a launch's work: the prompt that carries its run on, and the prompts that were never sent. Pure.
import type { Argument } from "../../shared/hosts/arguments.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { oneLine } from "../../shared/text/text.ts";
import { type Conversation, endOfPrompt, OUR_MARK } from "./conversation.ts";

const ARGUMENT_CHARS = 200;
const CARRY_ON = `${OUR_MARK} This session was interrupted before its work was finished. Carry on from where it stopped. Do not repeat a tool call that has finished. A subagent or a background job that had not reported back will not do so.`;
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

/** `sent` are the ends of the prompts that the session has had since the launch. Hosts send prompts in order. */
export function unsentPrompts(prompts: Argument[], sent: string[]): Argument[] {
  if (sent.length === 0) return prompts;
  const typed = prompts.flatMap((one) => (one.is === "prompt" ? one : []));
  const placeOf = (text: string, from: number): number =>
    sent.findIndex((end, place) => place >= from && end.endsWith(endOfPrompt(text)));
  // The first message is the first prompt's, whatever was added to it, unless that was a command that sends none.
  let sentCount = 0;
  let nextPlace = 0;
  for (const [index, { text }] of typed.entries()) {
    const place = placeOf(text, nextPlace);
    const isCommand = text.startsWith("/");
    const isTaken = place >= 0 || (index === 0 && !isCommand);
    if (isTaken) nextPlace = Math.max(place, 0) + 1;
    // A template's words are not its name, so it counts as sent if any message is left that could be it.
    const isExpanded = !isTaken && isCommand && nextPlace < sent.length;
    if (isExpanded && !typed.slice(index + 1).some((later) => placeOf(later.text, nextPlace) === nextPlace))
      nextPlace++;
    if (isTaken || isExpanded) sentCount = index + 1;
  }
  return typed.slice(sentCount);
}
