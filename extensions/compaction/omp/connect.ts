// Compaction on omp.
import type { Context, OmpApi, OmpContext } from "../../../shared/hosts/types.ts";
import type { Tell } from "../advice.ts";
import { listeners } from "../context.ts";

async function compact(ctx: Context): Promise<void> {
  await (ctx as OmpContext).compact({ suppressContinuation: true });
}

/** Returns the function that compacts. */
export function connectOmp(omp: OmpApi, tell: Tell, defers: boolean): typeof compact {
  const { interrupt, defer } = listeners(tell);
  /** `session_before_compact` does not say why; with no automatic compaction under way, it is a manual one. */
  let reason = "manual";
  omp.on("input", interrupt("input"));
  omp.on("before_agent_start", interrupt("input"));
  omp.on("session_before_switch", interrupt("session"));
  omp.on("session_tree", interrupt("branch"));
  omp.on("auto_compaction_start", (event, ctx) => {
    reason = event.reason;
    interrupt("compaction")(event, ctx);
  });
  omp.on("auto_compaction_end", () => {
    reason = "manual";
  });
  // The mere handler turns omp's background compaction off.
  if (defers) omp.on("session_before_compact", (_, ctx) => defer(ctx, reason));
  return compact;
}
