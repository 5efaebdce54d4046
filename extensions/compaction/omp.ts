// Compaction on omp.
import { summariesAreHeld } from "../../shared/hosts/omp-seam.ts";
import type { Context, OmpApi, OmpContext } from "../../shared/hosts/types.ts";
import { messageOf } from "../../shared/text.ts";
import type { Adviser } from "./adviser.ts";

export async function compactOnOmp(context: Context): Promise<void> {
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

export function connectOmp(omp: OmpApi, adviser: Adviser, defer: boolean): void {
  /** `session_before_compact` does not say why; with no automatic compaction under way, it is a manual one. */
  let reason = "manual";
  omp.on("input", (_, ctx) => adviser.interrupt(ctx, "input"));
  omp.on("before_agent_start", (_, ctx) => adviser.interrupt(ctx, "input"));
  omp.on("session_before_switch", (_, ctx) => adviser.interrupt(ctx, "session"));
  omp.on("session_tree", (_, ctx) => adviser.reset(ctx, "branch"));
  omp.on("auto_compaction_start", (event, ctx) => {
    reason = event.reason;
    adviser.interrupt(ctx, "compaction");
  });
  omp.on("auto_compaction_end", () => {
    reason = "manual";
  });
  // The mere handler turns omp's background compaction off.
  if (defer) omp.on("session_before_compact", (_, ctx) => (adviser.defers(ctx, reason) ? { cancel: true } : undefined));
}
