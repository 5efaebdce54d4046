// What a session was in the middle of, and the prompt that carries it on.
import type { Block } from "../../shared/hosts/types.ts";
import { entriesOf } from "../../shared/state/transcript.ts";
import { oneLine } from "../../shared/text/text.ts";

const ARGUMENT_CHARS = 200;
const CARRY_ON =
  "[evenkeel] This session was interrupted before its work was finished. Carry on from where it stopped. Every tool call that has a result above has run, so do not run it again.";
const IN_DOUBT =
  "These calls were under way, and their outcome is unknown. Each may have run in full, in part or not at all, or may still be running, so check before you repeat it:";

/** Undefined if the last prompt was answered, or there was none. */
export function continuationOf(file: string): string | undefined {
  let open: Block[] = [];
  let isFinished = true;
  for (const { message } of entriesOf(file)) {
    if (!message) continue;
    const { role, content, stopReason, errorMessage, toolCallId } = message;
    if (role === "toolResult") open = open.filter(({ id }) => id !== toolCallId);
    // A call in a reply that failed was never run.
    if (role === "assistant" && stopReason !== "error" && stopReason !== "aborted" && !errorMessage) {
      open = Array.isArray(content) ? content.filter(({ type }) => type === "toolCall") : [];
      isFinished = open.length === 0;
    } else if (role === "user" || role === "assistant") isFinished = false;
  }
  if (isFinished) return undefined;
  const calls = open.map(
    ({ name, arguments: args }) => `- ${name} ${oneLine(JSON.stringify(args ?? {}), ARGUMENT_CHARS)}`,
  );
  return [CARRY_ON, ...(calls.length > 0 ? [IN_DOUBT, ...calls] : [])].join("\n");
}
