// What the record says, as a pure function of what has happened.
import type { Mover, Served } from "../../shared/hosts/types.ts";
import { sameName, splitName } from "../../shared/models.ts";
import type { SessionModel } from "../../shared/session/model.ts";
import { aliasAdvice, type Identity } from "../../shared/session/served.ts";
import type { Signal } from "../../shared/session/signals.ts";
import type { Facts, State } from "../../shared/state/record.ts";
import { errorLine, timestamp } from "../../shared/text/text.ts";

const DRIFTS: Record<Mover, string> = { user: "manual", router: "fallback", chain: "fallback", other: "other" };

export interface View {
  state: State;
  model?: SessionModel;
  /** The id that a provider last answered with. */
  served?: Served & { identity: Identity };
  outage?: { kind?: string; reason: string; until?: number };
  /** Set during a wait. */
  wakeAt?: number;
  /** The error that the run would end with, were it to end now. */
  failure?: string;
  stopping?: boolean;
  /** Of the last request that failed. */
  kind?: string;
  /** The dialogs that are open. */
  dialogs: number;
  /** The state in which a signal found it. */
  was?: State;
}

export type Change =
  | Signal
  | { type: "dialog"; isOver: boolean }
  | { type: "model"; model: SessionModel }
  | ({ type: "served"; identity: Identity } & Served)
  | { type: "reply"; stopReason?: string; error?: string }
  | { type: "session" | "run" | "request" | "settled" | "exit" | "killed" };

export function advance(view: View, change: Change): View {
  if (view.state === "dead") return view;
  switch (change.type) {
    case "session":
    case "run":
      return { ...view, state: change.type === "run" ? "working" : "idle", failure: undefined, stopping: false };
    case "failure":
      return { ...view, kind: change.kind };
    case "dialog":
      return { ...view, dialogs: Math.max(0, view.dialogs + (change.isOver ? -1 : 1)) };
    case "request":
      // Another request of the run means that its last failure was recovered from. A recap or a cache warming does not.
      return view.stopping || view.state !== "working" ? view : { ...view, failure: undefined };
    case "model":
      return { ...view, model: change.model };
    case "served":
      return { ...view, served: change };
    case "outage":
      return { ...view, outage: change };
    case "waiting":
      return { ...view, wakeAt: change.until };
    case "woke":
      return { ...view, wakeAt: undefined };
    case "summary-failed":
      return view.failure ? { ...view, failure: change.error } : view;
    case "stopped":
      return { ...view, failure: change.error, stopping: true, state: view.state === "idle" ? "failed" : view.state };
    case "reply":
      if (change.stopReason === "aborted") return view;
      if (change.stopReason === "error") return { ...view, failure: change.error ?? "unknown error" };
      return {
        ...view,
        failure: undefined,
        stopping: false,
        ...(driftOf(view.model) !== "fallback" && { outage: undefined, kind: undefined }),
      };
    case "settled":
      return { ...view, state: view.failure ? "failed" : "idle", wakeAt: undefined };
    case "killed":
      return view.state === "failed" ? view : { ...view, state: "dead", was: factsOf(view).state };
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
  const { failure } = view;
  const isOpen = view.state === "working" || view.state === "idle";
  const state = isOpen && view.dialogs > 0 ? "blocked" : isOpen && view.wakeAt ? "waiting" : view.state;
  const { live: asked, asked: recorded } = view.model ?? {};
  const served = view.served?.asked === asked ? view.served : undefined;
  const swapped = served?.identity === "other";
  const drift = swapped ? "other" : driftOf(view.model);
  const outage = drift === "fallback" || state === "waiting" || state === "failed" ? view.outage : undefined;
  const until = state === "waiting" ? view.wakeAt : outage?.until;
  return {
    state,
    model: swapped ? `${splitName(served.asked).provider}/${errorLine(served.id)}` : asked,
    was: view.was,
    kind: outage?.kind ?? (outage || state === "failed" ? view.kind : undefined),
    recorded,
    drift,
    reason: swapped ? `${asked} was asked, and its provider answered with another model` : outage?.reason,
    notice: served?.identity === "unplaced" ? aliasAdvice(served) : undefined,
    until: until ? timestamp(until) : undefined,
    error: state === "failed" && failure ? errorLine(failure) : undefined,
  };
}
