// Gathers what the ranking needs to know of each equal, from the policy and the state folder.
import { providerOf, sameName } from "../models.ts";
import type { Policy } from "../policy/load.ts";
import { readLock, takeLock } from "../state/lock.ts";
import { occupiedProviders } from "../state/occupants.ts";
import { statePath } from "../state/paths.ts";
import { canAddPayments, paymentsOfLastDay } from "../state/payments.ts";
import { isAnotherLiveProcess, thisProcess } from "../state/processes.ts";
import type { Reading } from "../state/quota.ts";
import { attempt } from "../state/read.ts";
import { HOUR_MS } from "../text/time.ts";
import { capHold, isListedAsPaid, reserveHold, withoutPayingAroundReserves } from "./money.ts";
import type { Equal, Hold } from "./rank.ts";
import { isLasting, isLong, overageFor, windowsFor } from "./windows.ts";

/** A reading that keeps every task away would never be refreshed. At this age, one request is let through. */
const STALE_MS = HOUR_MS;
const REFRESH_MS = 60_000;

/** A session with no task name is the owner's own. An attended task has a person or a client at it. */
export type Role = "owner" | "attended" | "headless";

export interface Asker {
  role: Role;
  task?: string;
  /** The model that its launch named. */
  primary?: string;
  /** The model that it is on. */
  live?: string;
  readingOf(model: string): Reading | undefined;
  isCooling(model: string): boolean;
  /** Only a host knows. */
  hasPrice?(model: string): boolean;
  /** A command sends no request, and pays for none. */
  isHost?: boolean;
}

/** Of the processes that ask within a minute, one is told yes. */
function claimRefresh(provider: string, now: number): boolean {
  const lock = readLock(statePath("quota", "refresh", encodeURIComponent(provider)));
  if (Math.abs(now - lock.since) < REFRESH_MS)
    return lock.holder?.pid === process.pid && !isAnotherLiveProcess(lock.holder);
  return attempt(() => takeLock(lock, thisProcess(), now) !== undefined) ?? false;
}

function paymentHold(model: string, { spending }: Policy, asker: Asker, now: number): Hold | undefined {
  const cap = spending.max_usd_per_day;
  if (cap === undefined || asker.role === "owner") return undefined;
  if (asker.hasPrice?.(model) === false && !sameName(model, asker.primary ?? ""))
    return {
      kind: "no_price",
      reason: `the host has no price for ${model}, so spending.max_usd_per_day cannot count it`,
    };
  if (asker.isHost && !canAddPayments())
    return {
      kind: "spending_cap",
      reason: `${statePath("quota")} cannot be written, so payments cannot be counted`,
      until: now + HOUR_MS,
    };
  return capHold(paymentsOfLastDay(now), cap, now);
}

/** With no count of sessions. */
export function equalOf(model: string, policy: Policy, asker: Asker, now: number): Equal {
  const { role, primary = "", live = "" } = asker;
  const reading = asker.readingOf(model);
  const windows = windowsFor(model, reading, now);
  const overage = overageFor(model, reading, now);
  const reserve = role === "headless" ? reserveHold(model, windows, policy.spending, now) : undefined;
  const isStale =
    (reserve ?? overage) && now - (overage?.at ?? Math.min(...windows.filter(isLong).map(({ at }) => at))) > STALE_MS;
  const isCooling = asker.isCooling(model);
  const isRefreshing = isStale && asker.isHost && !isCooling && claimRefresh(providerOf(model), now);
  const isListed = isListedAsPaid(model, policy.spending);
  // A reading moves only a headless task off a model that works, or keeps it from its primary.
  const staysPut = role !== "headless" && (sameName(model, live) || sameName(model, primary));
  const isPaid = isListed ? !sameName(model, primary) : overage !== undefined && !isRefreshing && !staysPut;
  const cap = isListed || overage ? paymentHold(model, policy, asker, now) : undefined;
  // A plan is free again at its own reset.
  if (cap && overage && !isListed) cap.until = Math.min(cap.until ?? overage.until, overage.until);
  const hold = cap ?? (isRefreshing ? undefined : reserve);
  return { model, windows, sessions: 0, isCooling, isPaid, hold, reserve };
}

export function equalsOf(models: string[], policy: Policy, asker: Asker, now: number): Equal[] {
  const equals = withoutPayingAroundReserves(models.map((model) => equalOf(model, policy, asker, now)));
  const occupied = equals.some(({ windows }) => windows.some(isLasting)) ? occupiedProviders(asker.task) : [];
  return equals.map((equal) => ({
    ...equal,
    sessions: occupied.filter((one) => one === providerOf(equal.model)).length,
  }));
}
