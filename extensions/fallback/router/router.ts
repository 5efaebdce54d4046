// Where a session's next request goes: a pure state machine, the same for both hosts.
import type { Failure } from "../errors/failure.ts";
import { KINDS, type Kind } from "../errors/kinds.ts";
import {
  afterFailure,
  afterWait,
  CALM,
  type Candidate,
  isOffline,
  type Limits,
  type Outage,
  planAfterFailure,
  planRequest,
  type Step,
  withHearsay,
  withoutHearsay,
} from "./plan.ts";

export type Routing =
  | { is: "serving" }
  /** The user's choice gets the next request, whatever its cooldown. */
  | { is: "chosen" }
  | { is: "failing"; outage: Outage }
  | { is: "waiting"; outage: Outage };

export type RouterEvent =
  | { type: "request" | "chosen" | "ended" }
  | { type: "woke"; afterMs: number; ready: string[] }
  | { type: "answered"; model: string }
  | { type: "failed"; model: string; failure: Failure };

export interface World {
  primary: string;
  live: string;
  /** The models of the route that the host can use, in the ranking's order. */
  candidates: Candidate[];
  limits: Limits;
  now: number;
}

export interface Decision {
  state: Routing;
  /** With no step, the host carries on in its own way. */
  step?: Step;
  /** The model that failed begins a cooldown. */
  startsCooldown?: boolean;
  /** The fault is this machine's or this request's: cooldowns of that kind end, and the session goes home. */
  clearCooldownsOf?: Kind;
}

export const SERVING: Routing = { is: "serving" };

/** The bad request that an outage began with. */
function rejectionIn({ first }: Outage): Outage["first"] {
  return first?.failure.kind === "bad_request" ? first : undefined;
}

function giveUp({ first }: Outage): Decision {
  const step = {
    action: "stop",
    why: "the request was rejected, and no equal took it",
    error: first?.failure.text,
  } as const;
  return { step, state: SERVING, clearCooldownsOf: "bad_request" };
}

function plan(outage: Outage, world: World): Decision {
  const { live, candidates, limits, now } = world;
  const step = planAfterFailure(outage, live, candidates, limits, now);
  // A run never ends on another session's word, and pays on it only if the provider has stated its reset.
  const hearsay = Object.values(outage.failed).filter(({ isHearsay }) => isHearsay);
  const pays = step.action === "ask" && candidates.some(({ model, isPaid }) => isPaid && model === step.model);
  if (hearsay.some(({ resetAt }) => step.action === "stop" || (pays && resetAt === undefined)))
    return plan(withoutHearsay(outage), world);
  switch (step.action) {
    case "ask":
      return { step, state: { is: "failing", outage } };
    case "wait":
      return { step, state: { is: "waiting", outage } };
    case "stop":
      return rejectionIn(outage) ? giveUp(outage) : { step, state: SERVING };
  }
}

function afterFailed(state: Routing, model: string, failure: Failure, world: World): Decision {
  const { next } = KINDS[failure.kind];
  const over = "outage" in state ? SERVING : state;
  // The host will compact and ask again. What has failed so far is kept, so that no model is asked in a circle.
  if (failure.kind === "context_overflow") return { state };
  if (next === "leave") return { state: over };
  if (next === "stop") return { state: over, step: { action: "stop", why: "the provider refused the content" } };
  // The user switched while the request was out.
  if (state.is === "chosen" && model !== world.live) return decide(state, { type: "request" }, world);

  const before = "outage" in state ? state.outage : CALM;
  // A needless hop costs one request, so a bad request gets one second opinion.
  if (failure.kind === "bad_request" && rejectionIn(before)) return giveUp(before);
  const outage = afterFailure(before, model, failure);
  const decision = plan(withHearsay(outage, world.candidates), world);
  if (isOffline(outage, world.candidates)) return { ...decision, clearCooldownsOf: "network" };
  return { ...decision, startsCooldown: !decision.clearCooldownsOf && outage.failed[model]?.spent };
}

/** Since the last step, the policy may have changed, or something else may have moved the session. */
function isStillWanted({ failed }: Outage, { live, candidates }: World): boolean {
  return !failed[live]?.spent && candidates.some(({ model, hold }) => model === live && !hold);
}

function planWhileServing(world: World): Decision {
  const step = planRequest(world.primary, world.live, world.candidates);
  return step ? { state: SERVING, step } : plan(CALM, world);
}

export function decide(state: Routing, event: RouterEvent, world: World): Decision {
  const stay: Decision = { state, step: { action: "ask", model: world.live } };
  switch (event.type) {
    case "request":
      if (state.is === "serving") return planWhileServing(world);
      if (state.is === "chosen") return world.live === world.primary ? stay : decide(SERVING, event, world);
      return isStillWanted(state.outage, world) ? stay : plan(state.outage, world);
    case "failed":
      return afterFailed(state, event.model, event.failure, world);
    case "woke":
      if (state.is !== "waiting") return decide(state, { type: "request" }, world);
      return plan(afterWait(state.outage, event.afterMs, event.ready), world);
    case "answered":
      return { state: event.model === world.live ? SERVING : state };
    case "chosen":
      return { state: { is: "chosen" } };
    case "ended":
      return { state: "outage" in state ? SERVING : state };
  }
}
