// Reports each model's time, replies, tokens and cost.
import { tryWrite } from "../../shared/hosts/notify.ts";
import type { Handler } from "../../shared/hosts/types.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { isBilled } from "../../shared/session/readings.ts";
import { listen } from "../../shared/session/signals.ts";
import { sumOf, UNUSED, type Used } from "../../shared/state/history.ts";
import { addPayment } from "../../shared/state/payments.ts";
import type { TaskEvent } from "../../shared/task/events.ts";
import type { Account } from "./account.ts";

/** Replies that come quicker than this share a write, unless a cap needs every one to outlast a kill. */
const SHARED_WRITE_MS = 200;
const UNNAMED_MODELS = "subagents and summaries";

/** `afterUnnamedCost` follows each cost that no model is named for. */
export function reportUsage({ host, policy, sessionModel }: Setup, account: Account, afterUnnamedCost: Handler): void {
  const unreported = new Map<string, Used>();
  /** The model that wrote a summary whose cost is still to come. */
  let summariser: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  /** Where the next reply's time is counted from. Waits and dialogs are left out. */
  let countedTo = performance.now();

  function skipToNow(): void {
    countedTo = performance.now();
  }

  function flush(): void {
    const events = [...unreported].map(([model, used]): TaskEvent => ({ type: "used", model, used }));
    unreported.clear();
    clearTimeout(timer);
    timer = undefined;
    if (events.length > 0) account.report(...events);
  }

  function add(model: string, used: Partial<Used>): void {
    unreported.set(model, sumOf(unreported.get(model) ?? UNUSED, { ...UNUSED, ...used }));
    if (policy.current().tasks.max_usd !== undefined) flush();
    else timer ??= setTimeout(flush, SHARED_WRITE_MS).unref();
  }

  host.onRun(skipToNow);
  host.onActivity((_, { kind, isOver }) => kind === "dialog" && isOver && skipToNow());
  listen(host, (signal) => {
    if (signal.type === "waiting") skipToNow();
    if (signal.type === "summarised") summariser = signal.model;
  });
  host.spending.onCost((ctx, { model, usd, tokens = 0 }) => {
    if (!(usd + tokens > 0)) return;
    const charged = model ?? summariser ?? sessionModel.current().live ?? "";
    summariser = undefined;
    const paid = usd > 0 && account.hasTask() && isBilled(charged, policy.current()) ? usd : 0;
    if (paid > 0) tryWrite(ctx, () => addPayment(charged, paid, Date.now()));
    add(model ?? UNNAMED_MODELS, { cost: usd, paid, tokens });
    if (!model) afterUnnamedCost(ctx);
  });
  host.onReply((_, { provider, model, stopReason }) => {
    if (stopReason === "error" || stopReason === "aborted") return;
    const ms = Math.round(performance.now() - countedTo);
    add(`${provider}/${model}`, { ms, replies: 1 });
    skipToNow();
  });
  host.onSettled(flush);
  host.onExit(flush);
  host.onUnload(flush);
}
