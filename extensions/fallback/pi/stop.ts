// Ends a Pi run on its real error, with none of Pi's own retries, which would ignore a stated wait.
import type { PiApi, PiContext } from "../../../shared/hosts/types.ts";
import type { Reply } from "./loop.ts";

export interface Stopper {
  /** Ends the run before its request is sent. */
  prevent(ctx: PiContext, error: string): void;
  /** Ends the run on the reply that has just failed. Returns the message to put in its place. */
  conclude(ctx: PiContext, failed: Reply, error: string): Reply;
  /** The message to put in the place of a request that was prevented. */
  explain(aborted: Reply): Reply | undefined;
}

export function createStopper(pi: PiApi): Stopper {
  let prevented: string | undefined;
  let unmask: (() => void) | undefined;
  let last: Reply | undefined;
  const restore = (): void => {
    unmask?.();
    unmask = undefined;
    prevented = undefined;
  };

  // Pi reads the error's words after this event, to choose whether to retry. The session already has them.
  pi.on("agent_end", () => {
    const reply = last;
    const errorMessage = last?.errorMessage;
    last = undefined;
    if (!reply) return;
    reply.errorMessage = "evenkeel stopped this request";
    unmask = () => Object.assign(reply, { errorMessage });
  });
  pi.on("agent_start", restore);
  pi.on("agent_settled", restore);

  return {
    prevent(ctx, error) {
      prevented = error;
      ctx.abort();
    },
    conclude(ctx, failed, error) {
      // An abort would strand a queued prompt.
      if (ctx.hasPendingMessages()) last = failed;
      else ctx.abort();
      return { ...failed, stopReason: "error", errorMessage: error };
    },
    explain: (aborted) => (prevented ? { ...aborted, stopReason: "error", errorMessage: prevented } : undefined),
  };
}
