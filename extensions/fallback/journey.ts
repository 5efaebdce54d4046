// Runs one router: shows it the world, and carries out its steps until there is a model to ask, or none.
import type { Context, Model } from "../../shared/hosts/types.ts";
import type { FollowedPolicy } from "../../shared/policy/follow.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { usableModel } from "../../shared/session/branch.ts";
import { notify } from "../../shared/session/notify.ts";
import type { Signal } from "../../shared/session/signals.ts";
import { claimAssignment } from "../../shared/session/task.ts";
import { timestamp } from "../../shared/text/text.ts";
import { candidatesAmong } from "./candidates.ts";
import { assess, type Failure, type Reported } from "./errors/failure.ts";
import { KINDS } from "./errors/kinds.ts";
import { recentConversation } from "./errors/reply.ts";
import { claimTurn, cooldownOf, learnAccounts, noteAnswer, noteFailure, pardon } from "./health.ts";
import type { Candidate, Step } from "./router/plan.ts";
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
export interface Traveller {
  /** The primary first. */
  route(): string[];
  live(): string;
  /** Returns false if the host refuses. */
  moveTo(ctx: Context, model: string, why: string): Promise<boolean>;
  tell(signal: Signal): void;
  /** Sends a tiny request that is no part of the session, and returns its failure. */
  ping?(ctx: Context, model: Model, signal?: AbortSignal): Promise<Reported | undefined>;
}

export interface Journey {
  beforeRequest(ctx: Context, signal?: AbortSignal): Promise<Verdict>;
  afterFailure(ctx: Context, model: string, reported: Reported, signal?: AbortSignal): Promise<Verdict>;
  afterAnswer(model: string, askedAt: number): void;
  /** The user has chosen a model, or the run is over. */
  interrupt(type: "chosen" | "ended"): void;
}

/** Each try of the real request leaves entries in the session, so a long wait goes on with pings. */
const REAL_PROBES = 3;
export const PING_SECONDS = 60;
export const PING = { role: "user", content: "Reply with OK.", timestamp: 0 } as const;

export const SEND = { is: "send" } as const;
export const LEAVE = { is: "leave" } as const;

export function createJourney(policy: FollowedPolicy, { route, live, moveTo, tell, ping }: Traveller): Journey {
  const limits = (): Policy["fallback"] => {
    const { fallback, taskWaitSeconds } = policy.current();
    return claimAssignment().task ? { ...fallback, max_wait_seconds: taskWaitSeconds } : fallback;
  };
  const waitsSoFar = (): number => ("outage" in state ? state.outage.waits : 0);
  let state = SERVING;
  let wake: AbortController | undefined;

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
    reason: string,
    signal: AbortSignal | undefined,
  ): Promise<RouterEvent> {
    const began = performance.now();
    tell({ type: "outage", reason });
    if (waitsSoFar() === 0)
      notify(ctx, `no model is ready (${reason}); waiting until ${timestamp(Date.now() + step.ms)}`, "warning");
    const mine = new AbortController();
    const giveUp = (): void => mine.abort();
    wake = mine;
    signal?.addEventListener("abort", giveUp);
    const ready = await waitFor(step, mine.signal, (until) => tell({ type: "waiting", until }));
    signal?.removeEventListener("abort", giveUp);
    await policy.refresh(ctx);
    return { type: "woke", afterMs: performance.now() - began, ready };
  }

  /** A failure of a request on the side, which says that the model is still down. */
  async function stillDown(ctx: Context, model: string, signal: AbortSignal | undefined): Promise<Failure | undefined> {
    const target = waitsSoFar() > REAL_PROBES ? usableModel(ctx, model) : undefined;
    const reported = target && (await ping?.(ctx, target, signal));
    const failure = reported && assess(reported, limits(), Date.now());
    return failure && KINDS[failure.kind].heals ? failure : undefined;
  }

  function stop(ctx: Context, step: Extract<Step, { action: "stop" }>, latest: string | undefined): Verdict {
    const { why, resetAt, error = latest ?? `evenkeel: ${why}` } = step;
    tell({ type: "woke" });
    tell({ type: "outage", reason: why, until: resetAt });
    tell({ type: "stopped", error });
    notify(ctx, `stopping: ${why}${resetAt ? `; try again after ${timestamp(resetAt)}` : ""}`, "error");
    return { is: "stop", error };
  }

  /** Why the primary is not the one to ask. */
  function absence(ctx: Context, primary: string): string {
    const { reason, until } = cooldownOf(primary) ?? {};
    const why = reason ?? (usableModel(ctx, primary) ? undefined : `the host cannot use ${primary}`);
    if (why) tell({ type: "outage", reason: why, until });
    return why ?? "it is ready";
  }

  async function follow(ctx: Context, first: RouterEvent, signal: AbortSignal | undefined): Promise<Verdict> {
    let failure = first.type === "failed" ? first.failure : undefined;
    const [refused, probedByAnother] = [new Set<string>(), new Set<string>()];
    const adjusted = (one: Candidate): Candidate[] =>
      refused.has(one.model)
        ? []
        : [probedByAnother.has(one.model) ? { ...one, cooling: one.cooling ?? "probe" } : one];

    for (let event = first; !signal?.aborted; ) {
      await learnAccounts(ctx, route());
      const [primary = ""] = route();
      const { step, rest, pardon: kind } = consult(event, candidatesAmong(ctx, route(), Date.now()).flatMap(adjusted));
      if (rest && event.type === "failed")
        await noteFailure(ctx, event.model, event.failure, limits().cooldown_seconds);
      if (kind) {
        pardon(route(), kind);
        await moveTo(ctx, primary, kind === "network" ? "every route is unreachable" : "no equal took the request");
      }
      if (!step) return LEAVE;
      if (step.action === "stop") return stop(ctx, step, failure?.text);
      if (step.action === "wait") {
        event = await wait(ctx, step, failure?.reason ?? "", signal);
        continue;
      }
      const { model } = step;
      const again = await stillDown(ctx, model, signal);
      event = again ? { type: "failed", model, failure: again } : { type: "request" };
      failure = again ?? failure;
      if (again) continue;
      tell({ type: "woke" });
      const away = absence(ctx, primary);
      // When a cooldown ends, one process of the fleet finds out whether the model serves again.
      if (state.is === "serving" && !probedByAnother.has(model) && !claimTurn(model, Date.now()))
        probedByAnother.add(model);
      else if (await moveTo(ctx, model, failure?.reason ?? (model === primary ? "its cooldown is over" : away)))
        return SEND;
      else refused.add(model);
    }
    tell({ type: "woke" });
    // The user gave up on the wait, and the error stands.
    if (failure && state.is === "waiting") tell({ type: "stopped", error: failure.text });
    return LEAVE;
  }

  return {
    async beforeRequest(ctx, signal) {
      const [primary = ""] = route();
      await learnAccounts(ctx, [primary]);
      const isWell = live() === primary && !cooldownOf(primary) && usableModel(ctx, primary);
      return isWell ? SEND : follow(ctx, { type: "request" }, signal);
    },
    afterFailure(ctx, model, reported, signal) {
      const failure = assess({ ...reported, conversation: () => recentConversation(ctx) }, limits(), Date.now());
      tell({ type: "failure", kind: failure.kind, reason: failure.reason });
      return follow(ctx, { type: "failed", model, failure }, signal);
    },
    afterAnswer(model, askedAt) {
      noteAnswer(model, askedAt);
      consult({ type: "answered", model });
    },
    interrupt(type) {
      consult({ type });
      wake?.abort();
    },
  };
}
