// Each model's time, replies, tokens and cost, for a task's history.
import type { Host } from "../../shared/hosts/host.ts";
import { listen } from "../../shared/session/signals.ts";
import type { HistoryEvent, NewHistoryEvent } from "../../shared/state/history.ts";

const NOTE_EVERY_MS = 60_000;

export function noteUsage(host: Host, note: (entry: NewHistoryEvent) => void): void {
  let tally: { model: string; since: number; used: NonNullable<HistoryEvent["used"]> } | undefined;
  /** Where the next reply's time is counted from. Waits and dialogs are left out. */
  let countedTo = performance.now();

  function skipToNow(): void {
    countedTo = performance.now();
  }

  function flush(): void {
    if (tally) note({ event: "usage", model: tally.model, used: tally.used });
    tally = undefined;
  }

  host.onRun(skipToNow);
  host.onActivity((_, { kind, isOver }) => kind === "dialog" && isOver && skipToNow());
  listen(host, ({ type }) => {
    if (type !== "waiting") return;
    flush();
    skipToNow();
  });
  host.onReply((_, { provider, model: id, stopReason, usage }) => {
    if (stopReason === "error" || stopReason === "aborted") return;
    const model = `${provider}/${id}`;
    const now = performance.now();
    if (tally?.model !== model) flush();
    tally ??= { model, since: now, used: { ms: 0, replies: 0, tokens: 0, cost: 0 } };
    const { ms, replies, tokens, cost } = tally.used;
    tally.used = {
      ms: ms + Math.round(now - countedTo),
      replies: replies + 1,
      tokens: tokens + (usage?.totalTokens ?? 0),
      cost: cost + (usage?.cost.total ?? 0),
    };
    countedTo = now;
    if (now - tally.since > NOTE_EVERY_MS) flush();
  });
  host.onSettled(flush);
  host.onExit(flush);
}
