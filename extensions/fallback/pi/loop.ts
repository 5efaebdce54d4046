// Repeats a failed request inside Pi's own loop: no backoff sleep, no new message, no tool call run twice.
// Each hook here is documented, but the combination is not; tests on the real Pi hold it in place.
import type { MessageEndEvent } from "@earendil-works/pi-coding-agent";
import type { PiApi } from "../../../shared/hosts/types.ts";

export type Reply = Extract<MessageEndEvent["message"], { role: "assistant" }>;

/** Returns a reader of how many steers are queued, which Pi does not tell apart from follow-ups. */
function countSteers(pi: PiApi): () => number {
  let steers = 0;
  pi.on("input", ({ streamingBehavior }, ctx) => {
    steers = (ctx.hasPendingMessages() ? steers : 0) + Number(streamingBehavior === "steer");
  });
  pi.on("message_start", ({ message }) => {
    if (message.role === "user" && steers > 0) steers--;
  });
  return () => steers;
}

/** Returns the function that asks again, which gives the message to put in the failed one's place. */
export function createLoop(pi: PiApi): (failed: Reply) => Reply {
  const steers = countSteers(pi);
  let unhook: (() => void)[] = [];
  const release = (): void => {
    for (const off of unhook.splice(0)) off();
  };
  pi.on("turn_start", release);
  pi.on("agent_settled", release);

  // Pi rebuilds the whole context for any handler of these two events, so they are there only while a request is owed.
  return (failed) => {
    release();
    unhook = [
      pi.on("turn_end", ({ entries, messageEntryId, context }, ctx) => {
        // With nothing to steer by, Pi would merge a queued follow-up into the repeated prompt.
        if (ctx.hasPendingMessages() && steers() === 0 && context.pendingMessages[0]?.role !== "custom")
          pi.sendMessage({ customType: "evenkeel-retry", content: [], display: false }, { deliverAs: "steer" });
        return {
          entries: [...entries, { type: "context_edit", targetId: messageEntryId, replacement: null }],
          continue: true,
        };
      }),
      // An error thrown outside the stream ends the loop whatever `turn_end` says.
      pi.on("agent_before_settle", () => {
        release();
        return { continue: true };
      }),
    ];
    // Pi ignores `continue` after an error, and sleeps before its own retry.
    return { ...failed, stopReason: "stop", content: [] };
  };
}
