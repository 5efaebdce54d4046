// The bounds of the policy's `tasks` section. Pure.
import type { Policy } from "../policy/load.ts";
import { HOUR_MS } from "../text/time.ts";
import { workedMs } from "./spent.ts";
import type { Failure, Spent, Work } from "./state.ts";

type Limits = Policy["tasks"];

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function costCapMet(usd: number, { max_usd }: Limits): Failure | undefined {
  if (max_usd === undefined || usd < max_usd) return undefined;
  return { is: "failed", kind: "max_usd", error: `it has spent ${dollars(usd)}, and tasks.max_usd is ${max_usd}` };
}

export function timeCapMet(spent: Spent, uptimeMs: number, { max_hours }: Limits): Failure | undefined {
  if (max_hours === undefined || workedMs(spent, uptimeMs) < max_hours * HOUR_MS) return undefined;
  return { is: "failed", kind: "max_hours", error: `it has used up its time: tasks.max_hours is ${max_hours}` };
}

export function capMet(spent: Spent, uptimeMs: number, limits: Limits): Failure | undefined {
  return costCapMet(spent.usd, limits) ?? timeCapMet(spent, uptimeMs, limits);
}

export function loopFound(repeats: number, tool: string, { max_repeats }: Limits): Failure | undefined {
  if (max_repeats === 0 || repeats < max_repeats) return undefined;
  const error = `it was in a loop: ${repeats} quick calls in a row, the last of ${tool}, only repeated earlier ones`;
  return { is: "failed", kind: "loop", error };
}

export function isAtCap(work: Work | undefined): boolean {
  return work?.is === "failed" && (work.kind === "max_usd" || work.kind === "max_hours");
}

/** Whether evenkeel itself ended the run. */
export function isAtLimit(work: Work | undefined): boolean {
  return isAtCap(work) || (work?.is === "failed" && work.kind === "loop");
}
