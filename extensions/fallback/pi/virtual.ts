// A virtual model picks another when Pi retries, so its failures are Pi's first. The router has them once Pi gives up.
import type { PiApi } from "../../../shared/hosts/types.ts";
import { newest } from "../../../shared/session/branch.ts";
import type { Driver } from "../driver.ts";
import type { Reported } from "../errors/failure.ts";

/** Returns the function that takes note of such a failure. */
export function afterPiGivesUp(pi: PiApi, driver: Driver): (model: string, failure: Reported) => void {
  let release: (() => void) | undefined;
  return (model, failure) => {
    release?.();
    release = pi.on("agent_before_settle", async ({ entries }, ctx) => {
      release?.();
      const last = newest(ctx.sessionManager, ({ message }) => message?.role === "assistant");
      if (last?.message?.stopReason !== "error") return undefined;
      if ((await driver.afterFailure(ctx, model, failure, ctx.signal)).is !== "send") return undefined;
      return { entries: [...entries, { type: "context_edit", targetId: last.id, replacement: null }], continue: true };
    });
  };
}
