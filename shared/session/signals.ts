// What the extensions tell each other, over the host's event bus.
import type { Host } from "../hosts/host.ts";
import type { Api } from "../hosts/types.ts";

export type Signal =
  /** Why the session cannot use its own model, and until when. */
  | { type: "outage"; kind?: string; reason: string; until?: number; mayNeedPerson?: boolean }
  | { type: "waiting"; until: number }
  | { type: "woke" }
  /** The router is about to move the session, though nothing has just failed. */
  | { type: "moving"; why: string }
  /** The run was aborted during a wait. The host may still end it on the error from before. */
  | { type: "wait-cancelled" }
  /** A request failed, which may yet be recovered from. */
  | { type: "failure"; kind: string; reason: string }
  /** This model has written a summary, which the host will charge to no model. */
  | { type: "summarised"; model: string }
  /** No model could write a summary, which is the real error of a run that needed one. */
  | { type: "summary-failed"; error: string }
  /** The run is being given up, and this is its real error. */
  | { type: "giving-up"; error: string };

const CHANNEL = "evenkeel:signal";

export function announce(api: Api, signal: Signal): void {
  api.events.emit(CHANNEL, signal);
}

export function listen({ api, onUnload }: Host, handler: (signal: Signal) => void): void {
  onUnload(api.events.on(CHANNEL, (signal) => handler(signal as Signal)));
}
