// Some failures are Pi's to mend first. The router has them if the run is about to end on one all the same.
import { newest } from "../../../shared/hosts/branch.ts";
import type { PiApi, PiContext } from "../../../shared/hosts/types.ts";
import type { Verdict } from "../failover.ts";

/** Returns the function that takes note of such a failure, with the question to put to the router then. */
export function afterPiGivesUp(pi: PiApi): (askRouter: (ctx: PiContext) => Promise<Verdict>) => void {
  let release: (() => void) | undefined;
  return (askRouter) => {
    release?.();
    release = pi.on("agent_before_settle", async ({ entries }, ctx) => {
      release?.();
      const last = newest(ctx.sessionManager, ({ message }) => message?.role === "assistant");
      if (last?.message?.stopReason !== "error" || (await askRouter(ctx)).is !== "send") return undefined;
      return { entries: [...entries, { type: "context_edit", targetId: last.id, replacement: null }], continue: true };
    });
  };
}
