// What the policy's `spending` section keeps a task from. Pure.
import { keyOf, providerOf } from "../models.ts";
import type { Policy } from "../policy/load.ts";
import type { Payment } from "../state/payments.ts";
import type { Window } from "../state/quota.ts";
import { DAY_MS } from "../text/time.ts";
import type { Equal, Hold } from "./rank.ts";
import { isLong, timeLeft } from "./windows.ts";

type Spending = Policy["spending"];

export function isListedAsPaid(model: string, { paid }: Spending): boolean {
  return paid.includes(keyOf(model)) || paid.includes(providerOf(model));
}

/** The reserve shrinks with the week, so it ends once it has shrunk to what is left. */
export function reserveHold(model: string, windows: Window[], { reserve }: Spending, now: number): Hold | undefined {
  const provider = providerOf(model);
  const share = Object.hasOwn(reserve, provider) ? (reserve[provider] ?? 0) / 100 : 0;
  const reached = windows.filter((one) => share > 0 && isLong(one) && 1 - one.used <= share * timeLeft(one, now));
  if (reached.length === 0) return undefined;
  const ends = reached.map(({ resetAt = now, lengthMs = 0, used }) => resetAt - ((1 - used) / share) * lengthMs);
  return {
    kind: "reserve",
    reason: `the rest of ${provider}'s week is reserved for you`,
    until: Math.max(now, ...ends),
  };
}

/** `payments` are the last day's, oldest first. The hold ends once enough of them are a day old. */
export function capHold(payments: Payment[], cap: number, now: number): Hold | undefined {
  let usd = payments.reduce((total, payment) => total + payment.usd, 0);
  if (usd < cap) return undefined;
  const reason = `tasks have paid $${usd.toFixed(2)} in 24 hours, and spending.max_usd_per_day is ${cap}`;
  for (const payment of payments) {
    usd -= payment.usd;
    if (usd < cap) return { kind: "spending_cap", reason, until: payment.at + DAY_MS };
  }
  return { kind: "spending_cap", reason, until: now + DAY_MS };
}

/** At a reserve, tasks wait rather than pay. */
export function withoutPayingAroundReserves(equals: Equal[]): Equal[] {
  const reserved = equals.find(({ reserve, isPaid }) => reserve && !isPaid)?.reserve;
  return equals.map((equal) => (equal.isPaid && !equal.hold ? { ...equal, hold: reserved } : equal));
}
