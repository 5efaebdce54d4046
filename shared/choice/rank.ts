// Which equal is best now, and why. The router, `run --class`, `pick` and panels all ask this. Pure.
import type { Window } from "../state/quota.ts";
import { isLasting, isLong, timeLeft } from "./windows.ts";

/** A window that is about to reset would otherwise outweigh everything. */
const LEAST_TIME_LEFT = 0.01;

/** What keeps a task from a model altogether. */
export interface Hold {
  kind: "reserve" | "spending_cap" | "no_price";
  reason: string;
  /** Undefined if waiting will not end it. */
  until?: number;
}

export interface Equal {
  model: string;
  /** Those that are current, and that apply to this model. */
  windows: Window[];
  /** Other tasks that are on its provider. */
  sessions: number;
  isCooling: boolean;
  /** It is to be asked only while no other can answer. */
  isPaid: boolean;
  hold?: Hold;
  /** Its reserve, even while one request is let through to refresh the reading. */
  reserve?: Hold;
}

export interface Wishes {
  /** The model that the session was launched on. */
  primary?: string;
  /** The model whose prompt cache holds the conversation. */
  warm?: string;
}

export type Ranked = Equal & { why: string };

/**
 * How fast a plan can be spent without running out before its reset, shared among the sessions that would be on it.
 * A plan that nothing is known of counts as on schedule, so that it gets the request which would tell.
 */
function paceOf({ windows, sessions }: Pick<Equal, "windows" | "sessions">, now: number): number {
  const lasting = windows.filter(isLasting);
  const long = lasting.filter(isLong).map((one) => (1 - one.used) / Math.max(timeLeft(one, now), LEAST_TIME_LEFT));
  const short = lasting.filter((one) => !isLong(one)).map(({ used }) => 1 - used);
  return ((long.length > 0 ? Math.min(...long) : 1) * Math.min(1, ...short)) / (1 + sessions);
}

function quotaOf({ windows, sessions }: Equal): string {
  const left = windows.filter(isLasting).map(({ name, used }) => `${Math.round(100 * (1 - used))}% of ${name} left`);
  return [...(left.length > 0 ? left : ["no reading"]), `${sessions} other ${sessions === 1 ? "task" : "tasks"}`].join(
    ", ",
  );
}

/** The best first. `equals` are in the policy's order. */
export function rank(equals: Equal[], { primary, warm }: Wishes, now: number): Ranked[] {
  const hasReadings = equals.some(({ windows }) => windows.some(isLasting));
  // With nothing else to go by, a stand-in gives way to an earlier equal.
  const kept = hasReadings || primary === undefined ? warm : undefined;

  /** The first difference decides, and less is better. */
  function marksOf(equal: Equal): number[] {
    const { model, hold, isCooling, isPaid } = equal;
    const drawbacks = [hold !== undefined, isCooling, isPaid, model !== primary, model !== kept];
    return [...drawbacks.map(Number), hasReadings ? -paceOf(equal, now) : 0];
  }

  function whyOf(equal: Equal): string {
    if (equal.hold) return equal.hold.reason;
    if (equal.isCooling) return "it has a cooldown";
    if (equal.isPaid) return "it is paid for, so it comes after those that are not";
    if (equal.model === primary) return "it is the primary";
    if (equal.model === kept) return "its cache is warm";
    return hasReadings ? `by quota: ${quotaOf(equal)}` : "by the policy's order";
  }

  return equals
    .map((equal) => ({ equal, marks: marksOf(equal) }))
    .sort((a, b) => a.marks.map((mark, at) => mark - (b.marks[at] ?? 0)).find(Boolean) ?? 0)
    .map(({ equal }) => ({ ...equal, why: whyOf(equal) }));
}
