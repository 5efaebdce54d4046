// What to do after a failure. Pure: the same outage and candidates always give the same step.
import type { Hold } from "../../../shared/choice/rank.ts";
import { splitName } from "../../../shared/models.ts";
import type { Policy } from "../../../shared/policy/load.ts";
import { deservesRetry, type Failure } from "../errors/failure.ts";
import { KINDS, type Kind, spendsAccount } from "../errors/kinds.ts";
import { roundMs } from "./rounds.ts";

/** When to try again, after giving up on an outage with no stated end. */
const GUESSED_RESET_MS = 60_000;
/** Every wait spends at least this much of the budget, so no provider can keep a prompt going for ever. */
const SHORTEST_WAIT_MS = 1000;

export interface Limits extends Pick<Policy["fallback"], "max_fallback_attempts" | "max_wait_seconds"> {
  /** Takes the place of `max_wait_seconds` once a provider has stated its reset. */
  statedWaitSeconds?: number;
}

export interface Candidate {
  model: string;
  /** Whether it can hold the conversation and its images. Slow in a long session, so it is asked last. */
  fits(): boolean;
  /** The kind of failure that gave it a cooldown. */
  cooldownKind?: string;
  /** The end of a wait that its provider asked of us before this outage. */
  pausedUntil?: number;
  /** What it told another session a moment ago. */
  refusedAnother?: { kind: Kind; resetAt?: number };
  /** These three are the ranking's. */
  isPaid?: boolean;
  hold?: Hold;
  why?: string;
}

/** Everything that has failed since the last answer. */
export interface Outage {
  /** `spent` is true until a wait makes the model worth asking again. If it `isHearsay`, it failed another session. */
  failed: Record<string, { kind: Kind; resetAt?: number; spent: boolean; isHearsay?: boolean }>;
  /** The failure that began it. */
  first?: { model: string; failure: Failure };
  /** The model that failed last. */
  last?: string;
  hops: number;
  waits: number;
  waitedMs: number;
}

export const CALM: Outage = { failed: {}, hops: 0, waits: 0, waitedMs: 0 };

export type Step =
  | { action: "ask"; model: string }
  /** `paid` are those of `models` that bill for their replies. */
  | { action: "wait"; ms: number; models: string[]; paid: string[]; budgetMs: number; outageMs: number; hold?: Hold }
  /** `error` is the one to report, if that is not the latest. */
  | { action: "stop"; why: string; resetAt?: number; error?: string };

export function afterFailure(outage: Outage, model: string, failure: Failure): Outage {
  const earlier = outage.failed[model]?.kind;
  // No wait brings a model back from an empty reply, so that has a retry of its own.
  const hasHadRetry = failure.kind === "empty" ? earlier === "empty" : earlier !== undefined;
  const spent = hasHadRetry || !deservesRetry(failure);
  const failed = { ...outage.failed, [model]: { kind: failure.kind, resetAt: failure.resetAt, spent } };
  return {
    ...outage,
    failed,
    first: outage.first ?? { model, failure },
    last: model,
    hops: outage.hops + Number(model !== (outage.last ?? model)),
  };
}

/** A model that has just refused another session would refuse this one too. */
export function withHearsay(outage: Outage, candidates: Candidate[]): Outage {
  const heard = candidates.flatMap(({ model, refusedAnother }) =>
    refusedAnother ? [[model, { ...refusedAnother, spent: true, isHearsay: true }]] : [],
  );
  return { ...outage, failed: { ...Object.fromEntries(heard), ...outage.failed } };
}

export function withoutHearsay(outage: Outage): Outage {
  const own = Object.entries(outage.failed).filter(([, { isHearsay }]) => !isHearsay);
  return { ...outage, failed: Object.fromEntries(own) };
}

/** `ready` are the models that are worth asking again. */
export function afterWait(outage: Outage, ms: number, ready: string[]): Outage {
  const again = ready.map((model) => [model, { kind: outage.failed[model]?.kind ?? "rate_limit", spent: false }]);
  const waitedMs = outage.waitedMs + Math.max(ms, SHORTEST_WAIT_MS);
  return {
    ...outage,
    failed: { ...outage.failed, ...Object.fromEntries(again) },
    hops: 0,
    waits: outage.waits + 1,
    waitedMs,
  };
}

/** When every route drops at once, the fault is this machine's. */
export function isOffline({ failed }: Outage, candidates: Candidate[]): boolean {
  return (
    candidates.length > 0 && candidates.every(({ model }) => failed[model]?.kind === "network" && failed[model].spent)
  );
}

/** Whether a model's provider has said that the account is spent, of it or of another of its models. */
function isOnSpentAccount(model: string, candidates: Candidate[], failed: Outage["failed"] = {}): boolean {
  const { provider } = splitName(model);
  return candidates.some(
    (other) =>
      splitName(other.model).provider === provider && spendsAccount(failed[other.model]?.kind ?? other.cooldownKind),
  );
}

function modelsToWaitFor(candidates: Candidate[]): { models: string[]; paid: string[] } {
  return {
    models: candidates.map(({ model }) => model),
    paid: candidates.filter(({ isPaid }) => isPaid).map(({ model }) => model),
  };
}

function planAmongFree(outage: Outage, live: string, candidates: Candidate[], limits: Limits, now: number): Step {
  const isOnRoute = candidates.some(({ model }) => model === live);
  if (isOnRoute && outage.waits === 0 && outage.failed[live]?.spent === false) return { action: "ask", model: live };

  const lastWords = candidates.map(
    ({ model, pausedUntil }) =>
      outage.failed[model] ??
      (pausedUntil ? { kind: "rate_limit" as const, resetAt: pausedUntil, spent: true } : undefined),
  );
  const isStated = lastWords.some((last) => last?.resetAt);
  const mostSeconds = (isStated && limits.statedWaitSeconds) || limits.max_wait_seconds;
  const budgetMs = mostSeconds * 1000 - outage.waitedMs;
  // A model that is too small means compacting, which is worse than a wait whose end is known.
  const roomIsComing = candidates.some(({ fits }, index) => {
    const last = lastWords[index];
    return (
      last?.resetAt && KINDS[last.kind].heals && Math.max(SHORTEST_WAIT_MS, last.resetAt - now) <= budgetMs && fits()
    );
  });
  // A cooldown is advice: it moves a model back, and never rules it out.
  const penalty = ({ model, fits, cooldownKind, isPaid = false }: Candidate): number =>
    8 * Number(!fits()) +
    2.5 * Number(isPaid) +
    2 * Number(isOnSpentAccount(model, candidates, outage.failed)) +
    Number(Boolean(cooldownKind));
  const open = candidates.filter(({ fits }, index) => !lastWords[index]?.spent && (!roomIsComing || fits()));
  const [best] = open.toSorted((a, b) => penalty(a) - penalty(b));
  if (best && (best.model === live || outage.hops < limits.max_fallback_attempts))
    return { action: "ask", model: best.model };

  const healing = lastWords.flatMap((last) => (last && KINDS[last.kind].heals ? [last.resetAt] : []));
  const resets = healing.filter((reset) => reset !== undefined);
  const resetAt = resets.length > 0 ? Math.min(...resets) : now + GUESSED_RESET_MS;
  if (best) {
    const why = `max_fallback_attempts (${limits.max_fallback_attempts}) is used up`;
    return { action: "stop", why, ...(healing.length > 0 && { resetAt }) };
  }
  if (healing.length === 0) return { action: "stop", why: "no model is left, and waiting cannot help" };
  const probeMs = roundMs(outage.waitedMs, healing.length - resets.length);
  const ms = Math.max(SHORTEST_WAIT_MS, Math.min(...healing.map((reset) => (reset ? reset - now : probeMs))));
  if (ms <= budgetMs) {
    const healable = candidates.filter(
      ({ fits }, index) => KINDS[lastWords[index]?.kind ?? "auth"].heals && (!roomIsComing || fits()),
    );
    return { action: "wait", ms, ...modelsToWaitFor(healable), budgetMs, outageMs: outage.waitedMs };
  }
  return {
    action: "stop",
    why: `no model is left, and none is due within max_wait_seconds (${mostSeconds})`,
    resetAt,
  };
}

/** `candidates` are in the ranking's order; `live` is the one that the session is on. */
export function planAfterFailure(
  outage: Outage,
  live: string,
  candidates: Candidate[],
  limits: Limits,
  now: number,
): Step {
  const step = planAmongFree(
    outage,
    live,
    candidates.filter(({ hold }) => !hold),
    limits,
    now,
  );
  const holds = candidates.flatMap(({ hold }) => hold ?? []);
  const hold = holds.find(({ kind }) => kind === "spending_cap") ?? holds.find(({ until }) => until) ?? holds[0];
  if (!hold || step.action === "ask") return step;
  if (step.action === "wait") return hold.until ? { ...step, hold } : step;
  if (!hold.until) return { ...step, why: `${step.why}; ${hold.reason}` };

  const budgetMs = limits.max_wait_seconds * 1000 - outage.waitedMs;
  const resetAt = Math.min(step.resetAt ?? hold.until, ...holds.flatMap(({ until }) => until ?? []));
  if (budgetMs < SHORTEST_WAIT_MS)
    return { action: "stop", why: hold.reason, resetAt, error: `evenkeel: ${hold.reason}` };
  // Those whose reset is too far off to wait for may still come back first.
  const mayHeal = ({ model, pausedUntil, hold }: Candidate): boolean =>
    !hold && (pausedUntil !== undefined || KINDS[outage.failed[model]?.kind ?? "auth"].heals === true);
  return {
    action: "wait",
    ms: Math.max(SHORTEST_WAIT_MS, resetAt - now),
    ...modelsToWaitFor(candidates.filter(mayHeal)),
    budgetMs,
    outageMs: outage.waitedMs,
    hold,
  };
}

/** The model for a request that follows no failure. Undefined if every one is held. */
export function planRequest(primary: string, live: string, candidates: Candidate[]): Step | undefined {
  const free = candidates.filter(({ hold }) => !hold);
  if (free.length === 0 && candidates.length > 0) return undefined;
  const isDoubtful = (model: string): boolean => model !== primary && model !== live && isOnSpentAccount(model, free);
  const penalty = ({ model, isPaid = false }: Candidate): number => 2 * Number(isPaid) + Number(isDoubtful(model));
  const order = free.toSorted((a, b) => penalty(a) - penalty(b));
  const best =
    order.find(({ model, cooldownKind, fits }) => !cooldownKind && (model === live || fits())) ??
    // A cooldown never stops a session from trying.
    order.find(({ pausedUntil, fits }) => !pausedUntil && fits());
  // A model that asked us to pause is not asked only because another is held.
  if (!best && free.length < candidates.length) return undefined;
  const model = (best ?? order.find(({ model }) => model === live) ?? order[0])?.model;
  return model ? { action: "ask", model } : { action: "stop", why: "the host can use no model of the session's class" };
}
