// What the record says, as a pure function of what has happened.
import { sameName, sameWeights, splitName } from "../../shared/models.ts";
import type { Mover, SessionModel } from "../../shared/session/model.ts";
import type { Signal } from "../../shared/session/signals.ts";
import type { Facts, State } from "../../shared/state/record.ts";
import { errorLine, timestamp } from "../../shared/text/text.ts";

const DRIFTS: Record<Mover, string> = { user: "manual", router: "fallback", chain: "fallback", other: "other" };

export interface View {
  state: State;
  model?: SessionModel;
  /** The id that a provider last answered with. */
  served?: { asked: string; id: string };
  outage?: { reason: string; until?: number };
  wakeAt?: number;
  /** The error that the run would end with, were it to end now. */
  failure?: string;
  stopping?: boolean;
}

export type Change =
  | Signal
  | { type: "model"; model: SessionModel }
  | { type: "served"; asked: string; id: string }
  | { type: "reply"; stopReason?: string; error?: string }
  | { type: "session" | "run" | "request" | "settled" | "exit" | "killed" };

export function advance(view: View, change: Change): View {
  if (view.state === "dead") return view;
  switch (change.type) {
    case "session":
    case "run":
      return { ...view, state: change.type === "run" ? "working" : "idle", failure: undefined, stopping: false };
    case "request":
      // Another request of the run means that its last failure was recovered from. A recap or a cache warming does not.
      if (view.stopping || (view.state !== "working" && view.state !== "waiting")) return view;
      return { ...view, state: "working", failure: undefined };
    case "model":
      return { ...view, model: change.model };
    case "served":
      return { ...view, served: change };
    case "outage":
      return { ...view, outage: change };
    case "waiting":
      return { ...view, state: "waiting", wakeAt: change.until };
    case "stopped":
      return { ...view, failure: change.error, stopping: true, state: view.state === "idle" ? "failed" : view.state };
    case "reply":
      if (change.stopReason === "aborted") return view;
      if (change.stopReason === "error") return { ...view, failure: change.error ?? "unknown error" };
      return {
        ...view,
        state: view.state === "waiting" ? "working" : view.state,
        failure: undefined,
        stopping: false,
        outage: driftOf(view.model) === "fallback" ? view.outage : undefined,
      };
    case "settled":
      return { ...view, state: view.failure ? "failed" : "idle" };
    case "killed":
      return view.state === "failed" ? view : { ...view, state: "dead" };
    case "exit":
      // A run that is cut off stays `working`, which readers show as `dead` once the process is gone.
      if (view.failure) return { ...view, state: "failed" };
      return view.state === "idle" ? { ...view, state: "ended" } : view;
  }
}

function driftOf(model: SessionModel | undefined): string | undefined {
  return model?.live && model.asked && !sameName(model.live, model.asked) ? DRIFTS[model.cause] : undefined;
}

export function factsOf(view: View): Facts {
  const { state, failure } = view;
  const { live: asked, asked: recorded } = view.model ?? {};
  const served = view.served?.asked === asked ? view.served?.id : undefined;
  const swapped = asked && served && !sameWeights(asked, served);
  const drift = swapped ? "other" : driftOf(view.model);
  const outage = drift === "fallback" || state === "waiting" || state === "failed" ? view.outage : undefined;
  const until = state === "waiting" ? view.wakeAt : outage?.until;
  return {
    state,
    model: swapped ? `${splitName(asked).provider}/${errorLine(served)}` : asked,
    recorded,
    drift,
    reason: swapped ? `${asked} was asked, and its provider answered with another model` : outage?.reason,
    until: until ? timestamp(until) : undefined,
    error: state === "failed" && failure ? errorLine(failure) : undefined,
  };
}
