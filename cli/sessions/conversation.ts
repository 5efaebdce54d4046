// How far a session's conversation has got, from its file.
import { textOf } from "../../shared/hosts/branch.ts";
import type { Block } from "../../shared/state/entries.ts";
import { entriesOf, hasDamagedEnd } from "../../shared/state/transcript.ts";

/** The first prompt of a launch follows what was piped and attached, so a prompt is known by its end. */
const PROMPT_END_CHARS = 200;
/** A launch's own prompts come first, so no later ones need be held in memory. */
const MOST_PROMPTS = 10_000;
/** Begins the prompts that evenkeel itself gives. */
export const OUR_MARK = "[evenkeel]";

/** A host that is told to stop gives each call that it cuts short an error for a result, and so does omp on reopening. */
const CUT_SHORT =
  /^(\[(aborted|cancelled)\]|\[?(Command|Operation|Tool execution was) (aborted|cancelled)|\[?Tool was not executed|Previous OMP process exited)/m;

export interface Conversation {
  /** What it ends with: the model's answer, the results of its calls, or something that still wants a reply. */
  endsWith: "answer" | "results" | "request";
  /** The calls that have no result. */
  openCalls: Block[];
  promptCount: number;
  /** The end of each prompt after the `earlierPrompts`, in order, without those that evenkeel gave. */
  prompts: string[];
  /** Whether the entry that was sought is in the file. */
  hasEntry: boolean;
  mayHaveLostEnd: boolean;
}

export function endOfPrompt(prompt: string): string {
  // The copy keeps a long prompt from being held in memory by its end.
  return Buffer.from(prompt.trim().slice(-PROMPT_END_CHARS)).toString();
}

export function readConversation(file: string, earlierPrompts = 0, soughtEntry?: string): Conversation {
  const found: Conversation = {
    endsWith: "answer",
    openCalls: [],
    promptCount: 0,
    prompts: [],
    hasEntry: false,
    mayHaveLostEnd: hasDamagedEnd(file),
  };
  for (const { id, message } of entriesOf(file)) {
    if (id === soughtEntry) found.hasEntry = true;
    if (!message) continue;
    const { role, content, stopReason, errorMessage, toolCallId, isError } = message;
    if (role === "user") found.promptCount++;
    const isWanted = role === "user" && found.promptCount > earlierPrompts && found.prompts.length < MOST_PROMPTS;
    if (isWanted && !textOf(message).startsWith(OUR_MARK)) found.prompts.push(endOfPrompt(textOf(message)));
    if (role === "toolResult" && !(isError && CUT_SHORT.test(textOf(message)))) {
      found.openCalls = found.openCalls.filter((call) => call.id !== toolCallId);
      if (found.openCalls.length === 0) found.endsWith = "results";
    }
    // A call in a reply that failed was never run.
    if (role === "assistant" && stopReason !== "error" && stopReason !== "aborted" && !errorMessage) {
      found.openCalls = Array.isArray(content) ? content.filter(({ type }) => type === "toolCall") : [];
      found.endsWith = found.openCalls.length === 0 && stopReason !== "length" ? "answer" : "request";
    } else if (["user", "developer", "assistant"].includes(role)) found.endsWith = "request";
  }
  return found;
}
