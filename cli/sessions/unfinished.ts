// What a session was in the middle of, and the prompt that carries it on.
import { textOf } from "../../shared/hosts/branch.ts";
import type { Block } from "../../shared/state/entries.ts";
import { entriesOf } from "../../shared/state/transcript.ts";
import { oneLine } from "../../shared/text/text.ts";

const ARGUMENT_CHARS = 200;
const CARRY_ON =
  "[evenkeel] This session was interrupted before its work was finished. Carry on from where it stopped. Do not repeat a tool call that has finished.";
const IN_DOUBT =
  "These calls were under way, and their outcome is unknown. Each may have run in full, in part or not at all, or may still be running, so check before you repeat it:";

/** A host that is told to stop gives each call that it cuts short an error for a result. */
const CUT_SHORT =
  /^(\[(aborted|cancelled)\]|\[?(Command|Operation|Tool execution was) (aborted|cancelled)|\[?Tool was not executed)/m;

/**
 * Undefined if the last prompt was answered, or there was none. An extension's message may or may not ask for an
 * answer, so it counts only if the task `wasCutOff`.
 */
export function continuationOf(file: string, wasCutOff: boolean): string | undefined {
  let open: Block[] = [];
  let isFinished = true;
  for (const { type, message } of entriesOf(file)) {
    if (type === "custom_message" && wasCutOff) isFinished = false;
    if (!message) continue;
    const { role, content, stopReason, errorMessage, toolCallId, isError } = message;
    if (role === "toolResult" && !(isError && CUT_SHORT.test(textOf(message))))
      open = open.filter(({ id }) => id !== toolCallId);
    // A call in a reply that failed was never run.
    if (role === "assistant" && stopReason !== "error" && stopReason !== "aborted" && !errorMessage) {
      open = Array.isArray(content) ? content.filter(({ type }) => type === "toolCall") : [];
      isFinished = open.length === 0;
    } else if (["user", "developer", "assistant"].includes(role)) isFinished = false;
  }
  if (isFinished) return undefined;
  const calls = open.map(
    ({ name, arguments: args }) => `- ${name} ${oneLine(JSON.stringify(args ?? {}), ARGUMENT_CHARS)}`,
  );
  return [CARRY_ON, ...(calls.length > 0 ? [IN_DOUBT, ...calls] : [])].join("\n");
}
