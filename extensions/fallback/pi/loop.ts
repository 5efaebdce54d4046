// Repeats a failed request inside Pi's own loop: no backoff sleep, no new message, no tool call run twice.
// Each hook here is documented, but the combination is not; tests on the real Pi hold it in place.
import type { MessageEndEvent } from "@earendil-works/pi-coding-agent";
import type { PiApi, PiContext } from "../../../shared/hosts/types.ts";

export type Reply = Extract<MessageEndEvent["message"], { role: "assistant" }>;

export interface Loop {
  /** Returns the message to put in the failed one's place. */
  askAgain(failed: Reply): Reply;
  /** Starts calling `betweenTurns`. */
  engage(): void;
}

/** Session projections came with the hooks that this needs, in Pi 0.87. */
export function supportsLoop(ctx: PiContext): boolean {
  return typeof ctx.sessionManager.buildSessionProjection === "function";
}

export function createLoop(pi: PiApi, betweenTurns: (ctx: PiContext) => Promise<void>): Loop {
  let stage: "none" | "hidden" | "removed" = "none";
  let engaged = false;

  // Pi rebuilds the whole context for any `turn_end` handler, so a session that never fails gets none.
  function engage(): void {
    if (engaged) return;
    engaged = true;
    pi.on("turn_end", async ({ entries, messageEntryId, toolResults }, ctx) => {
      if (stage !== "hidden") {
        if (toolResults.length > 0 || ctx.hasPendingMessages()) await betweenTurns(ctx);
        return undefined;
      }
      stage = "removed";
      // Without something to steer by, Pi would merge a queued follow-up into the repeated prompt.
      if (ctx.hasPendingMessages()) {
        pi.sendMessage({ customType: "evenkeel-retry", content: [], display: false }, { deliverAs: "steer" });
      }
      return {
        entries: [...entries, { type: "context_edit", targetId: messageEntryId, replacement: null }],
        continue: true,
      };
    });
    pi.on("turn_start", () => {
      stage = "none";
    });
    // An error thrown outside the stream ends the loop whatever `turn_end` says.
    pi.on("agent_before_settle", () => {
      const owed = stage === "removed";
      stage = "none";
      return owed ? { continue: true } : undefined;
    });
  }

  return {
    engage,
    askAgain(failed) {
      engage();
      stage = "hidden";
      // Pi ignores `continue` after an error, and sleeps before its own retry.
      return { ...failed, stopReason: "stop", content: [] };
    },
  };
}
