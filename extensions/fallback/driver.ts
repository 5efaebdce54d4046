// Runs the router for one session: shows it the world, and carries out the steps that are the same on both hosts.
import { setTimeout as sleep } from "node:timers/promises";
import type { Setup } from "../../shared/extension.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { isAmong } from "../../shared/models.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { routeOf } from "../../shared/policy/routes.ts";
import { liveModel, usableModel } from "../../shared/session/branch.ts";
import { notify, warnOnce } from "../../shared/session/notify.ts";
import { announce } from "../../shared/session/signals.ts";
import { timestamp } from "../../shared/text/text.ts";
import { candidatesAmong } from "./candidates.ts";
import { assess, type Reported } from "./errors/failure.ts";
import { claimTurn, cooldownOf, forgetDrops, noteAnswer, noteFailure } from "./health.ts";
import type { Candidate, Step } from "./router/plan.ts";
import { type Decision, decide, type RouterEvent, SERVING } from "./router/router.ts";

export type Verdict =
  /** The live model is the one to ask. */
  | { is: "send" }
  /** The host carries on in its own way. */
  | { is: "leave" }
  /** The run ends with this error, and the host must not try again. */
  | { is: "stop"; error: string };

export interface Driver {
  /** The models that may answer, the primary first. Undefined if the policy leaves the session to its host. */
  route(): string[] | undefined;
  mayAnswer(model: string | undefined): boolean;
  /** Whether failures are the router's business. With hops turned off, they are the host's. */
  handlesFailures(): boolean;
  /** Why the live model may not answer. */
  objection(): string;
  /** Whether the session is on a model that nobody chose, or that the host cannot use. */
  isMisplaced(ctx: Context): boolean;
  /** Moves to the model that the next request would go to, if there is one. */
  prepare(ctx: Context, signal?: AbortSignal): Promise<void>;
  beforeRequest(ctx: Context, signal?: AbortSignal): Promise<Verdict>;
  afterFailure(ctx: Context, model: string, reported: Reported, signal?: AbortSignal): Promise<Verdict>;
  afterAnswer(ctx: Context, model: string, askedAt: number): void;
  /** The run is over, whatever the router had in mind. */
  reset(ctx: Context): void;
}

const [SEND, LEAVE] = [{ is: "send" }, { is: "leave" }] as const;

/** `narrow` may take models out of a route. */
export function createDriver({ host, owner, policy }: Setup, narrow = (route: string[]): string[] => route): Driver {
  const limits = (): Policy["fallback"] => policy.current().fallback;
  let state = SERVING;
  let wake: AbortController | undefined;

  function route(): string[] | undefined {
    const { primary } = owner.current();
    const models = primary === undefined ? undefined : routeOf(policy.current(), primary);
    return models && narrow(models);
  }

  function consult(
    ctx: Context,
    event: RouterEvent,
    adjust = (candidates: Candidate[]): Candidate[] => candidates,
  ): Decision {
    const [{ primary = "", live = "" }, now] = [owner.current(), Date.now()];
    const plans = event.type === "request" || event.type === "failed" || event.type === "woke";
    const candidates = plans ? adjust(candidatesAmong(ctx, route() ?? [primary], now)) : [];
    const decision = decide(state, event, { primary, live, candidates, limits: limits(), now });
    state = decision.state;
    return decision;
  }

  async function move(ctx: Context, to: string, why: string): Promise<boolean> {
    const { live, primary, cause } = owner.current();
    if (live === to) return true;
    const moved = await owner.moveTo(ctx, to);
    if (!moved) warnOnce(ctx, `skipping ${to}: the host has no working key for it. Run \`evenkeel check\`.`);
    else if (cause === "other")
      notify(ctx, `${live} → ${to} (nobody chose ${live}; this session is on ${primary})`, "warning");
    else if (limits().notify_on_fallback) notify(ctx, `${live} → ${to} (${why})`, to === primary ? "info" : "warning");
    return moved;
  }

  async function wait(ctx: Context, ms: number, reason: string, signal: AbortSignal | undefined): Promise<void> {
    const until = Date.now() + ms;
    announce(host.api, { type: "outage", reason });
    announce(host.api, { type: "waiting", until });
    notify(ctx, `no model is ready (${reason}); waiting until ${timestamp(until)}`, "warning");
    wake = new AbortController();
    const either = AbortSignal.any([wake.signal, ...(signal ? [signal] : [])]);
    await sleep(ms + 1, undefined, { signal: either }).catch(() => undefined);
    await policy.refresh(ctx);
  }

  function stop(ctx: Context, { why, resetAt }: Extract<Step, { action: "stop" }>, error: string): Verdict {
    announce(host.api, { type: "outage", reason: why, until: resetAt });
    announce(host.api, { type: "stopped", error });
    notify(ctx, `stopping: ${why}${resetAt ? `; the earliest reset is ${timestamp(resetAt)}` : ""}`, "error");
    return { is: "stop", error };
  }

  /** Takes steps until the live model is the one to ask, or none is. */
  async function follow(ctx: Context, first: RouterEvent, signal: AbortSignal | undefined): Promise<Verdict> {
    const failure = first.type === "failed" ? first.failure : undefined;
    const [refused, probedByAnother] = [new Set<string>(), new Set<string>()];
    const adjust = (candidates: Candidate[]): Candidate[] =>
      candidates.flatMap((one) =>
        refused.has(one.model) ? [] : { ...one, cooling: one.cooling || probedByAnother.has(one.model) },
      );

    for (let event = first; !signal?.aborted; ) {
      const { step, rest, offline } = consult(ctx, event, adjust);
      const { primary = "" } = owner.current();
      if (rest && event.type === "failed") noteFailure(ctx, event.model, event.failure, limits().cooldown_seconds);
      if (offline) {
        forgetDrops(route() ?? []);
        await move(ctx, primary, "every route is unreachable");
      }
      if (!step) return LEAVE;
      if (step.action === "stop") return stop(ctx, step, failure?.text ?? `evenkeel: ${step.why}`);
      const cooldown = cooldownOf(primary);
      const absence = cooldown?.reason ?? (usableModel(ctx, primary) ? undefined : `the host cannot use ${primary}`);
      if (absence) announce(host.api, { type: "outage", reason: absence, until: cooldown?.until });

      event = { type: step.action === "wait" ? "woke" : "request" };
      if (step.action === "wait") await wait(ctx, step.ms, failure?.reason ?? "", signal);
      // When a cooldown ends, one process of the fleet finds out whether the model serves again.
      else if (
        !failure &&
        !probedByAnother.has(step.model) &&
        state.is === "serving" &&
        !claimTurn(step.model, Date.now())
      )
        probedByAnother.add(step.model);
      else if (
        await move(
          ctx,
          step.model,
          failure?.reason ?? (step.model === primary ? "its cooldown is over" : (absence ?? "it is ready")),
        )
      )
        return SEND;
      else refused.add(step.model);
    }
    if (failure && state.is === "waiting") announce(host.api, { type: "stopped", error: failure.text });
    return LEAVE;
  }

  async function beforeRequest(ctx: Context, signal?: AbortSignal): Promise<Verdict> {
    await policy.refresh(ctx);
    const { primary, live, cause } = owner.current();
    // An edit of the policy may have left a stand-in with no class.
    if (!primary || (!route() && cause !== "router")) return LEAVE;
    if (live === primary && !cooldownOf(primary) && usableModel(ctx, primary)) return SEND;
    return follow(ctx, { type: "request" }, signal);
  }

  const handlesFailures = (): boolean => limits().enabled && route() !== undefined;
  const reset = (ctx: Context): void => void consult(ctx, { type: "ended" });
  owner.subscribe((ctx, { type, by }) => {
    if (type !== "switched" || by !== "user") return;
    consult(ctx, { type: "chosen" });
    wake?.abort();
  });

  return {
    route,
    handlesFailures,
    reset,
    mayAnswer: (model) => isAmong(route() ?? [model ?? ""], model ?? ""),
    objection: () => `the policy does not let ${owner.current().live} stand in for ${owner.current().primary}`,
    isMisplaced: (ctx) => owner.current().cause === "other" || !usableModel(ctx, liveModel(ctx) ?? ""),
    beforeRequest,
    async prepare(ctx, signal) {
      if (route()?.some((model) => usableModel(ctx, model))) await beforeRequest(ctx, signal);
    },
    async afterFailure(ctx, model, reported, signal) {
      await policy.refresh(ctx);
      if (!handlesFailures()) return LEAVE;
      return follow(ctx, { type: "failed", model, failure: assess(reported, limits(), Date.now()) }, signal);
    },
    afterAnswer(ctx, model, askedAt) {
      noteAnswer(model, askedAt);
      consult(ctx, { type: "answered", model });
    },
  };
}
