// Compaction on omp.
import { summariesAreHeld } from "../../../shared/hosts/omp/internals.ts";
import type { Context, OmpApi, OmpContext } from "../../../shared/hosts/types.ts";
import { messageOf } from "../../../shared/text/text.ts";
import type { Tell } from "../advice.ts";
import { listeners } from "../context.ts";

async function compact(context: Context): Promise<void> {
  const ctx = context as OmpContext;
  try {
    await ctx.compact({ suppressContinuation: true });
  } catch (error) {
    // Our overlays leave `soft` out, and for a text-only model no other method runs on request. It is safe only
    // while the guard keeps summaries within the class.
    if (!/No configured compaction method/.test(messageOf(error)) || !summariesAreHeld(ctx)) throw error;
    await ctx.compact({ suppressContinuation: true, mode: "soft" });
  }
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
