// Writes a named task's history.
import { newest } from "../../shared/hosts/branch.ts";
import { tryWrite } from "../../shared/hosts/notify.ts";
import type { Context, Mover } from "../../shared/hosts/types.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { listen } from "../../shared/session/signals.ts";
import { appendHistory, type HistoryEvent, type NewHistoryEvent } from "../../shared/state/history.ts";
import type { Facts } from "../../shared/state/record.ts";
import { claimAssignment } from "../../shared/task/assignment.ts";

const USAGE_EVERY_MS = 60_000;
const MOVES: Record<Mover, string> = { user: "switched", router: "hop", chain: "hop", other: "displaced" };

/** A provider that rejects a request may quote it, and the history holds no conversation. */
function causeOf(kind: string | undefined, words: string | undefined): string | undefined {
  return kind && kind !== "bad_request" && kind !== "content_policy" ? words : kind?.replace("_", " ");
}

/** Returns the function that is told of each change of state. */
export function keepChronicle({
  host,
  sessionModel,
}: Setup): (ctx: Context, before: Facts | undefined, after: Facts) => void {
  let failure: { kind: string; reason: string } | undefined;
  let hasWaited = false;
  let tally: { model: string; since: number; used: NonNullable<HistoryEvent["used"]> } | undefined;
  let lastReplyAt = 0;
  let isMain = false;
  let answering: string | undefined;
  let move: NewHistoryEvent | undefined;

  function write(ctx: Context, news: NewHistoryEvent): void {
    const { task } = claimAssignment();
    if (task && isMain) tryWrite(ctx, () => appendHistory(task, news));
  }

  /** A model that the router only tried, and that never answered, is no news. */
  function writeMove(ctx: Context): void {
    if (!move || move.model === answering) return;
    write(ctx, move);
    answering = move.model;
  }

  function flushUsage(ctx: Context): void {
    if (tally) write(ctx, { event: "usage", model: tally.model, used: tally.used });
    tally = undefined;
  }

  host.onSession((ctx) => {
    isMain = true;
    const isResumed = newest(ctx.sessionManager, ({ message }) => message?.role === "user");
    write(ctx, { event: isResumed ? "resumed" : "started", model: sessionModel.current().live, detail: host.name });
  });
  sessionModel.subscribe((ctx, { type, by, live }) => {
    if (type === "opened") answering = live;
    if (type !== "switched") return;
    const event = by !== "user" && live === sessionModel.current().primary ? "return" : MOVES[by];
    const detail = failure ? causeOf(failure.kind, failure.reason) : "its primary is resting";
    move = { event, model: live, detail: event === "hop" ? detail : undefined };
    if (by === "user" || by === "other") writeMove(ctx);
  });
  listen(host, (signal) => {
    if (signal.type === "failure") failure = signal;
  });
  host.onReply((ctx, { provider, model: id, stopReason, usage }) => {
    if (stopReason === "error" || stopReason === "aborted") return;
    writeMove(ctx);
    const model = `${provider}/${id}`;
    const now = Date.now();
    if (tally?.model !== model) flushUsage(ctx);
    tally ??= { model, since: now, used: { ms: 0, replies: 0, tokens: 0, cost: 0 } };
    const { ms, replies, tokens, cost } = tally.used;
    tally.used = {
      ms: ms + now - (lastReplyAt || now),
      replies: replies + 1,
      tokens: tokens + (usage?.totalTokens ?? 0),
      cost: cost + (usage?.cost.total ?? 0),
    };
    lastReplyAt = now;
    failure = undefined;
    hasWaited = false;
    if (now - tally.since > USAGE_EVERY_MS) flushUsage(ctx);
  });
  host.onCompacted((ctx, { compactionEntry }) =>
    write(ctx, { event: "compacted", detail: `from ${compactionEntry.tokensBefore} tokens` }),
  );

  return (ctx, before, { state, model, kind, error, reason, until, drift }) => {
    if (drift === "other" && before?.drift !== drift) write(ctx, { event: "substituted", model });
    if (state === before?.state) return;
    if (state === "working") lastReplyAt = Date.now();
    else flushUsage(ctx);
    if (state === "waiting" && !hasWaited)
      write(ctx, { event: "wait", detail: causeOf(kind, reason), until: Date.parse(until ?? "") });
    hasWaited = state === "waiting" || (hasWaited && state === "working");
    if (state === "failed")
      write(ctx, {
        event: "failed",
        model,
        detail: causeOf(kind, error),
        until: until ? Date.parse(until) : undefined,
      });
    if (state === "blocked" || state === "ended") write(ctx, { event: state });
    if (state === "idle" && before?.state === "working") write(ctx, { event: "finished", model });
  };
}
