// What the record says, as a pure function of what has happened.
import { sameName, sameWeights, splitName } from "../../shared/models.ts";
import type { Signal } from "../../shared/signals.ts";
import { errorLine, timestamp } from "../../shared/text.ts";
import type { Facts, State } from "./record.ts";

export type Cause = "fallback" | "manual" | "other";

export interface View {
  state: State;
  recorded?: string;
  /** The model that requests go to, and who chose it. */
  asked?: string;
  cause?: Cause;
  /** The id that its provider last answered with. */
  served?: string;
  outage?: { reason: string; until?: number };
  wakeAt?: number;
  /** The error that the run would end with, were it to end now. */
  failure?: string;
  stopping?: boolean;
}

export type Change =
  | Exclude<Signal, { type: "switching" }>
  | { type: "model"; model: string; cause: Cause }
  | { type: "served"; id: string }
  | { type: "reply"; stopReason?: string; error?: string }
  | { type: "session" | "run" | "request" | "settled" | "exit" | "killed" };

export function advance(view: View, change: Change): View {
  if (view.state === "dead") return view;
  switch (change.type) {
    case "session":
    case "run":
      return { ...view, state: change.type === "run" ? "working" : "idle", failure: undefined, stopping: false };
    case "request":
      // Another request means that the last failure was recovered from, unless it is the one being stopped.
      return view.stopping
        ? view
        : { ...view, state: view.state === "waiting" ? "working" : view.state, failure: undefined };
    case "model":
      return {
        ...view,
        asked: change.model,
        cause: change.cause,
        served: change.model === view.asked ? view.served : undefined,
      };
    case "served":
      return { ...view, served: change.id };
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
        failure: undefined,
        outage: view.cause === "fallback" && drifted(view) ? view.outage : undefined,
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

function drifted({ asked, recorded }: View): boolean {
  return asked !== undefined && recorded !== undefined && !sameName(asked, recorded);
}

export function factsOf(view: View): Facts {
  const { state, asked, served, recorded, failure } = view;
  const swapped = asked && served && !sameWeights(asked, served);
  const drift = swapped ? "other" : drifted(view) ? view.cause : undefined;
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
