// Where a session's next request goes: a pure state machine, the same for both hosts.
import type { Policy } from "../../../shared/policy/load.ts";
import { KINDS } from "../errors/classify.ts";
import type { Failure } from "../errors/failure.ts";
import {
  afterFailure,
  afterWait,
  CALM,
  type Candidate,
  isOffline,
  type Outage,
  planAfterFailure,
  planRequest,
  type Step,
} from "./plan.ts";

export type Routing =
  | { is: "serving"; answeredBy?: string }
  /** The user's choice gets the next request, whatever its cooldown. */
  | { is: "chosen" }
  | { is: "failing"; outage: Outage }
  | { is: "waiting"; outage: Outage; ms: number; until: number };

export type RouterEvent =
  | { type: "request" | "woke" | "chosen" | "ended" }
  | { type: "answered"; model: string }
  | { type: "failed"; model: string; failure: Failure };

export interface World {
  primary: string;
  live: string;
  /** The models of the route that the host can use, in its order. */
  candidates: Candidate[];
  limits: Pick<Policy["fallback"], "max_fallback_attempts" | "max_wait_seconds">;
  now: number;
}

export interface Decision {
  state: Routing;
  /** With no step, the host carries on in its own way. */
  step?: Step;
  /** The model that failed begins a cooldown. */
  rest?: boolean;
  /** The fault is this machine's, so nothing rests and the session goes home. */
  offline?: boolean;
}

export const SERVING: Routing = { is: "serving" };

function plan(outage: Outage, { live, candidates, limits, now }: World): Decision {
  const step = planAfterFailure(outage, live, candidates, limits, now);
  switch (step.action) {
    case "ask":
      return { step, state: { is: "failing", outage } };
    case "wait":
      return { step, state: { is: "waiting", outage, ms: step.ms, until: now + step.ms } };
    case "stop":
      return { step, state: SERVING };
  }
}

/** A model that cannot read another's conversation must not end a run that the other would finish. */
function isNewToIt(state: Routing, model: string, { primary }: World): boolean {
  return state.is === "failing" || (state.is === "serving" && model !== (state.answeredBy ?? primary));
}

function afterFailed(state: Routing, model: string, failure: Failure, world: World): Decision {
  const hops = KINDS[failure.kind].failOver || (failure.kind === "bad_request" && isNewToIt(state, model, world));
  if (!hops) return { state: state.is === "failing" ? SERVING : state };
  // The user switched while the request was out.
  if (state.is === "chosen" && model !== world.live) return decide(state, { type: "request" }, world);
  const outage = afterFailure("outage" in state ? state.outage : CALM, model, failure);
  const offline = isOffline(outage, world.candidates);
  return { ...plan(outage, world), offline, rest: !offline && outage.failed[model]?.spent };
}

/** Since the last step, the policy may have changed, or something else may have moved the session. */
function isStillWanted({ failed }: Outage, { live, candidates }: World): boolean {
  return !failed[live]?.spent && candidates.some(({ model }) => model === live);
}

export function decide(state: Routing, event: RouterEvent, world: World): Decision {
  const stay: Decision = { state, step: { action: "ask", model: world.live } };
  switch (event.type) {
    case "request":
      if (state.is === "serving") return { state, step: planRequest(world.primary, world.live, world.candidates) };
      if (state.is === "chosen") return world.live === world.primary ? stay : decide(SERVING, event, world);
      return isStillWanted(state.outage, world) ? stay : plan(state.outage, world);
    case "failed":
      return afterFailed(state, event.model, event.failure, world);
    case "woke":
      if (state.is !== "waiting") return decide(state, { type: "request" }, world);
      return plan(afterWait(state.outage, state.ms, Math.max(state.until, world.now)), world);
    case "answered":
      return { state: event.model === world.live ? { is: "serving", answeredBy: event.model } : state };
    case "chosen":
      return { state: { is: "chosen" } };
    case "ended":
      return { state: "outage" in state ? SERVING : state };
  }
}
