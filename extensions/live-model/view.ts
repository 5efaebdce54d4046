// What this session has seen of its models and its run, turn by turn. Pure. Only its results reach the task's state.
import type { FinishedCall, Mover, Served } from "../../shared/hosts/types.ts";
import { sameName } from "../../shared/models.ts";
import type { SessionModel } from "../../shared/session/model.ts";
import type { Identity } from "../../shared/session/served.ts";
import type { Signal } from "../../shared/session/signals.ts";

const DRIFTS: Record<Mover, string> = { user: "manual", router: "fallback", chain: "fallback", other: "other" };

/** How the run would end, were it to end now. */
export type Ending =
  /** The model has not had its last word. */
  | { is: "unanswered" }
  | { is: "answered" }
  /** With a call whose purpose is to hand in the result. */
  | { is: "handed_in" }
  | { is: "output_limit" }
  | { is: "aborted" }
  /** The host may still report the error that began the wait. */
  | { is: "wait_cancelled" }
  /** If it `isFinal`, the failover has given up, and no later request mends it. */
  | { is: "error"; error: string; isFinal: boolean };

export interface View {
  model?: SessionModel;
  /** The id that a provider last answered with. */
  served?: Served & { identity: Identity };
  outage?: Extract<Signal, { type: "outage" }>;
  /** Of the last request that failed. */
  failureKind?: string;
  ending: Ending;
}

export type Change =
  | Signal
  | { type: "model"; model: SessionModel }
  | ({ type: "served"; identity: Identity } & Served)
  | { type: "run" }
  | { type: "request" }
  | { type: "reply"; stopReason?: string; error?: string }
  | { type: "call"; call: FinishedCall };

const UNANSWERED: Ending = { is: "unanswered" };
export const EMPTY_VIEW: View = { ending: UNANSWERED };

export function driftOf(model: SessionModel | undefined): string | undefined {
  return model?.live && model.asked && !sameName(model.live, model.asked) ? DRIFTS[model.cause] : undefined;
}

function afterReply(view: View, stopReason: string | undefined, error = "unknown error"): View {
  const { ending } = view;
  if (stopReason === "aborted") return ending.is === "error" ? view : { ...view, ending: { is: "aborted" } };
  if (stopReason === "error") {
    const isFinal = ending.is === "error" && ending.isFinal;
    return ending.is === "wait_cancelled" ? view : { ...view, ending: { is: "error", error, isFinal } };
  }
  return {
    ...view,
    ending: stopReason === "stop" ? { is: "answered" } : stopReason === "length" ? { is: "output_limit" } : UNANSWERED,
    ...(driftOf(view.model) !== "fallback" && { outage: undefined, failureKind: undefined }),
  };
}

function afterCall(view: View, { effect }: FinishedCall): View {
  if (effect === "ends_run") return { ...view, ending: { is: "handed_in" } };
  // Some providers say `stop` of a reply that calls a tool.
  return { ...view, ending: view.ending.is === "answered" ? UNANSWERED : view.ending };
}

export function advance(view: View, change: Change): View {
  const { ending } = view;
  switch (change.type) {
    case "model":
      return { ...view, model: change.model };
    case "served":
      return { ...view, served: change };
    case "run":
      return { ...view, ending: UNANSWERED };
    case "request":
      // Another request means that the last failure was recovered from.
      return ending.is === "error" && !ending.isFinal ? { ...view, ending: UNANSWERED } : view;
    case "reply":
      return afterReply(view, change.stopReason, change.error);
    case "call":
      return afterCall(view, change.call);
    case "failure":
      return { ...view, failureKind: change.kind };
    case "outage":
      return { ...view, outage: change };
    case "wait-cancelled":
      return { ...view, ending: { is: "wait_cancelled" } };
    case "summary-failed":
      return ending.is === "error" ? { ...view, ending: { ...ending, error: change.error } } : view;
    case "giving-up":
      return { ...view, ending: { is: "error", error: change.error, isFinal: true } };
    case "waiting":
    case "woke":
    case "moving":
    case "summarised":
      return view;
  }
}
