// The changes of model that go in a task's history.
import type { Mover } from "../../shared/hosts/types.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { listen } from "../../shared/session/signals.ts";
import type { NewHistoryEvent } from "../../shared/state/history.ts";
import { historyCause } from "../../shared/task/history-events.ts";

const MOVES: Record<Mover, string> = { user: "switched", router: "hop", chain: "hop", other: "displaced" };

export function noteMoves({ host, sessionModel }: Setup, note: (entry: NewHistoryEvent) => void): void {
  let cause: string | undefined;
  /** Why the router last moved, which counts where nothing failed. */
  let choice: string | undefined;
  let answering: string | undefined;
  /** The router's latest move. It counts only once that model has answered. */
  let move: NewHistoryEvent | undefined;

  function noteMove(): void {
    if (!move || move.model === answering) return;
    note(move);
    answering = move.model;
  }

  sessionModel.subscribe((_, { type, by, live }) => {
    if (type === "opened") answering = live;
    if (type !== "switched") return;
    const { primary, followsClass } = sessionModel.current();
    const event = by !== "user" && live === primary && !followsClass ? "return" : MOVES[by];
    move = { event, model: live, detail: event === "hop" ? (cause ?? choice) : undefined };
    if (by === "user" || by === "other") noteMove();
  });
  listen(host, (signal) => {
    if (signal.type === "failure") cause = historyCause(signal.kind, signal.reason);
    if (signal.type === "moving") choice = signal.why;
  });
  host.onReply((_, { stopReason }) => {
    if (stopReason === "error" || stopReason === "aborted") return;
    noteMove();
    cause = undefined;
  });
}
