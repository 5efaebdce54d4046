// Runs one router: shows it the world, and carries out its steps until there is a model to ask, or none.

import { usableModel } from "../../shared/hosts/branch.ts";
import { notify } from "../../shared/hosts/notify.ts";
import type { Context, Model } from "../../shared/hosts/types.ts";
import { isAmong, sameName } from "../../shared/models.ts";
import { TASK_WAIT_SECONDS } from "../../shared/policy/defaults.ts";
import { quotableConversation } from "../../shared/session/errors.ts";
import type { FollowedPolicy } from "../../shared/session/policy.ts";
import { learnAccountsWithReadings } from "../../shared/session/readings.ts";
import type { Signal } from "../../shared/session/signals.ts";
import { attempt } from "../../shared/state/read.ts";
import { claimAssignment } from "../../shared/task/assignment.ts";
import { fromNow } from "../../shared/text/time.ts";
import { candidatesAmong } from "./candidates.ts";
import { classify, type Failure, type Reported } from "./errors/failure.ts";
import { KINDS } from "./errors/kinds.ts";
import {
  claimTurn,
  clearCooldowns,
  cooldownInForce,
  cooldownOf,
  learnAccounts,
  noteAnswer,
  noteFailure,
  noteRecovery,
} from "./health.ts";
import { roleOf } from "./quota/asker.ts";
import { createRanking, type RankedSubject } from "./quota/ranking.ts";
import type { Candidate, Limits, Step } from "./router/plan.ts";
import { type Decision, decide, type RouterEvent, SERVING } from "./router/router.ts";
import { waitFor } from "./wait.ts";

export type Verdict =
  /** The live model is the one to ask. */
  | { is: "send" }
  /** The host carries on in its own way. */
  | { is: "leave" }
  /** The request ends with this error, and the host must not try again. */
  | { is: "stop"; error: string };

/** What is being routed: the session itself, or a request on the side. */
export interface FailoverSubject extends RankedSubject {
  /** Returns false if the host refuses. */
  moveTo(ctx: Context, model: string, why: string): Promise<boolean>;
  tell(signal: Signal): void;
  /** Sends a tiny request that is no part of the session, and returns its failure. */
  ping?(ctx: Context, model: Model, signal?: AbortSignal): Promise<Reported | undefined>;
  /** How long the host's own settings would have it wait for a stated reset. */
  patienceSeconds?(): number;
}

export interface Failover {
  /** If it `isEarly`, the request is not due yet, so a wait for a hold is left until it is. */
  beforeRequest(ctx: Context, signal?: AbortSignal, isEarly?: boolean): Promise<Verdict>;
  afterFailure(ctx: Context, model: string, reported: Reported, signal?: AbortSignal): Promise<Verdict>;
  /** The host is ending the run. True if that is for an overflow, and the next request can go to an equal instead. */
  giveUpOnCompaction(ctx: Context): boolean;
  /** The live model has begun to answer. */
  afterOutput(): void;
  afterAnswer(model: string, askedAt: number): void;
  /** The user has chosen a model, or the run is over. */
  interrupt(type: "chosen" | "ended"): void;
  /** The conversation is in no model's cache any more. */
  afterCompaction(): void;
}

/** Each try of the real request leaves entries in the session, so a long wait goes on with pings. */
const REAL_PROBES = 3;
/** As long as those take. A process that has left them to others goes on with pings too. */
const REAL_PROBES_MS = 14_000;
const HOLD_LOOK_MS = 1000;
export const PING_SECONDS = 60;
export const PING = { role: "user", content: "Reply with OK.", timestamp: 0 } as const;

export const SEND = { is: "send" } as const;
export const LEAVE = { is: "leave" } as const;

export function createFailover(policy: FollowedPolicy, subject: FailoverSubject): Failover {
  const { route, live, moveTo, tell, ping, patienceSeconds } = subject;
  const ranking = createRanking(policy, subject);
  const limits = (): Limits => {
    const { fallback, limitsWaits } = policy.current();
    if (limitsWaits) return fallback;
    const seconds = claimAssignment().task ? TASK_WAIT_SECONDS : fallback.max_wait_seconds;
    return { ...fallback, max_wait_seconds: seconds, statedWaitSeconds: Math.max(seconds, patienceSeconds?.() ?? 0) };
  };
  const waitsSoFar = (): number => ("outage" in state ? state.outage.waits : 0);
  let state = SERVING;
  let currentWait: AbortController | undefined;
  /** The last request's failure, if that was an overflow. */
  let overflow: Extract<RouterEvent, { type: "failed" }> | undefined;
  /** An overflow that the host could not mend, which the router has yet to hear of. */
  let unmended: RouterEvent | undefined;
  /** The request that is out follows a wait, and other processes may be waiting for its result. */
  let isProbing = false;
  /** When this session last had an answer, or began afresh. It sees for itself about any failure from before. */
  let calmAt = Date.now();

  /** Whether there is nothing to choose, as for nearly every request. */
  function isWell(ctx: Context, primary: string): boolean {
    if (live() !== primary || cooldownOf(primary) || !usableModel(ctx, primary)) return false;
    return ranking.keepsPrimary(ctx, primary);
  }

  function afterOutput(): void {
    if (isProbing) {
      const equals = route().filter((model) => !sameName(model, live()));
      attempt(() => noteRecovery(live(), equals, Date.now()));
    }
    isProbing = false;
  }

  function consult(event: RouterEvent, candidates: Candidate[] = []): Decision {
    const decision = decide(state, event, {
      primary: route()[0] ?? "",
      live: live(),
      candidates,
      limits: limits(),
      now: Date.now(),
    });
    state = decision.state;
    return decision;
  }

  async function wait(
    ctx: Context,
    step: Extract<Step, { action: "wait" }>,
    failure: Failure | undefined,
    signal: AbortSignal | undefined,
  ): Promise<RouterEvent> {
    const began = performance.now();
    const { hold } = step;
    const kind = (hold ?? failure)?.kind;
    // A hold turns what would have stopped the run, such as a bad key, into a wait.
    const wouldStop = hold !== undefined && failure !== undefined && !KINDS[failure.kind].heals;
    const reason = wouldStop ? `${failure.reason}; ${hold.reason}` : ((hold ?? failure)?.reason ?? "");
    const mayNeedPerson = wouldStop || failure?.mayNeedPerson;
    tell({ type: "outage", kind, reason, mayNeedPerson });
    if (waitsSoFar() === 0)
      notify(ctx, `no model is ready (${reason}); waiting, reset ${fromNow(Date.now() + step.ms)}`, "warning");
    const mine = new AbortController();
    const giveUp = (): void => mine.abort();
    currentWait = mine;
    signal?.addEventListener("abort", giveUp);
    const heldNow = (): number => ranking.equals(ctx).filter((equal) => equal.hold).length;
    const held = hold ? heldNow() : 0;
    let lookedAt = began;
    // A hold may end sooner than it says, as when a cap is raised.
    async function isHoldOver(): Promise<boolean> {
      if (!hold || performance.now() - lookedAt < HOLD_LOOK_MS) return false;
      lookedAt = performance.now();
      await policy.refresh(ctx);
      return held === 0 || heldNow() < held;
    }
    const ready = await waitFor(step, mine.signal, (until) => tell({ type: "waiting", until }), isHoldOver);
    ranking.markCacheCold();
    signal?.removeEventListener("abort", giveUp);
    await policy.refresh(ctx);
    return { type: "woke", afterMs: performance.now() - began, ready };
  }

  /** A failure of a request on the side, which says that the model is still down. */
  async function stillDown(ctx: Context, model: string, signal: AbortSignal | undefined): Promise<Failure | undefined> {
    const isLong = "outage" in state && state.outage.waitedMs > REAL_PROBES_MS && !cooldownOf(model)?.stated;
    const target = isLong || waitsSoFar() > REAL_PROBES ? usableModel(ctx, model) : undefined;
    const reported = target && (await ping?.(ctx, target, signal));
    const failure = reported && classify(reported, policy.current().fallback, Date.now());
    return failure && KINDS[failure.kind].heals ? failure : undefined;
  }

  function stop(ctx: Context, step: Extract<Step, { action: "stop" }>, latest: string | undefined): Verdict {
    const { why, resetAt, error = latest ?? `evenkeel: ${why}` } = step;
    tell({ type: "woke" });
    tell({ type: "outage", reason: why, until: resetAt });
    tell({ type: "giving-up", error });
    notify(ctx, `stopping: ${why}${resetAt ? `; reset ${fromNow(resetAt)}` : ""}`, "error");
    return { is: "stop", error };
  }

  /** Why the primary is not the one to ask. */
  function absence(ctx: Context, primary: string, { hold, isPaid }: Partial<Candidate> = {}): string | undefined {
    const overage = isPaid
      ? { kind: "overage", reason: `${primary} is billing for its replies`, until: undefined }
      : undefined;
    const { kind, reason, until } = cooldownOf(primary) ?? hold ?? overage ?? {};
    const why = reason ?? (usableModel(ctx, primary) ? undefined : `the host cannot use ${primary}`);
    if (why) tell({ type: "outage", kind, reason: why, until });
    return why;
  }

  function whyBack(primary: string): string {
    if (waitsSoFar() > 0) return "trying it again";
    return cooldownInForce(primary, Date.now()) ? "no equal is ready" : "its cooldown is over";
  }

  async function follow(
    ctx: Context,
    first: RouterEvent,
    signal: AbortSignal | undefined,
    isEarly = false,
  ): Promise<Verdict> {
    const onlyMoves = isEarly && state.is === "serving";
    let failure = first.type === "failed" ? first.failure : undefined;
    const refused = new Set<string>();
    const probedByAnother = new Set<string>();
    const adjusted = (one: Candidate): Candidate[] =>
      refused.has(one.model)
        ? []
        : [probedByAnother.has(one.model) ? { ...one, cooldownKind: one.cooldownKind ?? "probe" } : one];

    for (let event = first; !signal?.aborted; ) {
      await learnAccounts(ctx, route());
      await learnAccountsWithReadings(ctx, route());
      const [primary = ""] = route();
      const candidates = candidatesAmong(ctx, ranking.equals(ctx), calmAt, Date.now()).flatMap(adjusted);
      const { step, startsCooldown, clearCooldownsOf: kind } = consult(event, candidates);
      if (startsCooldown && event.type === "failed")
        await noteFailure(ctx, event.model, event.failure, policy.current().fallback.cooldown_seconds);
      if (kind) {
        clearCooldowns(route(), kind);
        await moveTo(ctx, primary, kind === "network" ? "every route is unreachable" : "no equal took the request");
      }
      if (!step) return LEAVE;
      if (onlyMoves && step.action !== "ask") {
        consult({ type: "ended" });
        return LEAVE;
      }
      if (step.action === "stop") return stop(ctx, step, failure?.text);
      if (step.action === "wait") {
        event = await wait(ctx, step, failure, signal);
        continue;
      }
      const { model } = step;
      const again = await stillDown(ctx, model, signal);
      event = again ? { type: "failed", model, failure: again } : { type: "request" };
      failure = again ?? failure;
      if (again) continue;
      tell({ type: "woke" });
      const about = (name: string): Candidate | undefined => candidates.find((one) => sameName(one.model, name));
      const away = absence(ctx, primary, about(primary));
      // A stand-in that works is left for a reason of the ranking's.
      const leavesStandIn = live() !== primary && isAmong(route(), live());
      const why = failure?.reason ?? (leavesStandIn ? undefined : away) ?? about(model)?.why ?? "it is ready";
      if (!failure && model !== live())
        tell({ type: "moving", why: cooldownOf(primary) && !leavesStandIn ? "its primary has a cooldown" : why });
      // When a cooldown ends, one process of the fleet finds out whether the model serves again.
      if (state.is === "serving" && !probedByAnother.has(model) && !claimTurn(model, Date.now()))
        probedByAnother.add(model);
      else if (await moveTo(ctx, model, model === primary ? whyBack(primary) : why)) {
        isProbing = waitsSoFar() > 0;
        ranking.markCacheWarm();
        return SEND;
      } else refused.add(model);
    }
    tell({ type: "woke" });
    if (state.is === "waiting") tell({ type: "wait-cancelled" });
    return LEAVE;
  }

  return {
    async beforeRequest(ctx, signal, isEarly) {
      const failed = unmended;
      unmended = undefined;
      if (failed) return follow(ctx, failed, signal);
      const [primary = ""] = route();
      await learnAccounts(ctx, [primary]);
      if (roleOf(ctx) !== "owner") await learnAccountsWithReadings(ctx, [primary]);
      return isWell(ctx, primary) ? SEND : follow(ctx, { type: "request" }, signal, isEarly);
    },
    afterFailure(ctx, model, reported, signal) {
      const conversation = quotableConversation(ctx);
      const failure = classify({ ...reported, conversation }, policy.current().fallback, Date.now());
      const event = { type: "failed", model, failure } as const;
      overflow = failure.kind === "context_overflow" ? event : undefined;
      isProbing = false;
      tell({ type: "failure", kind: failure.kind, reason: failure.reason });
      return follow(ctx, event, signal);
    },
    giveUpOnCompaction(ctx) {
      if (!overflow) return false;
      const tried = [overflow.model, ...("outage" in state ? Object.keys(state.outage.failed) : [])];
      const hasEqual = route().some((model) => !isAmong(tried, model) && usableModel(ctx, model));
      unmended = hasEqual ? { ...overflow, failure: { ...overflow.failure, kind: "too_large" } } : undefined;
      overflow = undefined;
      return hasEqual;
    },
    afterOutput,
    afterAnswer(model, askedAt) {
      overflow = undefined;
      calmAt = Date.now();
      afterOutput();
      ranking.markCacheWarm();
      noteAnswer(model, askedAt);
      consult({ type: "answered", model });
    },
    afterCompaction: ranking.markCacheCold,
    interrupt(type) {
      overflow = undefined;
      calmAt = Date.now();
      consult({ type });
      currentWait?.abort();
    },
  };
}
