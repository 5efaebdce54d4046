// Pi puts the cost of a summary, a cache warming or a tool's own requests in the session, and has no event for it.
import type { Entry } from "../../state/entries.ts";
import { isObject } from "../../state/read.ts";
import { costOf, newestFirst } from "../branch.ts";
import type { Context, Cost, Handler, Lifecycle, PiApi, Spending } from "../types.ts";
import { isInstalledInPi } from "./settings.ts";

function sideCostOf({ usage, message }: Entry): number {
  return (message?.role === "toolResult" ? message.usage : usage)?.cost?.total ?? 0;
}

function onSideCosts(pi: PiApi, lifecycle: Lifecycle, handler: Handler<Cost>): void {
  let countedTo: string | null = null;
  const mark = ({ sessionManager }: Context): void => {
    countedTo = sessionManager.getLeafId();
  };
  const count = (ctx: Context): void => {
    let usd = 0;
    for (const entry of newestFirst(ctx.sessionManager)) {
      if (entry.id === countedTo) break;
      usd += sideCostOf(entry);
    }
    mark(ctx);
    if (usd > 0) handler(ctx, { usd });
  };
  lifecycle.onSession(mark);
  pi.on("session_tree", (_, ctx) => mark(ctx));
  lifecycle.onRequest(count);
  lifecycle.onCompacted(count);
  lifecycle.onSettled(count);
}

/** As the subagent extension among Pi's examples reports it. */
function subagentsCostIn(result: unknown): number {
  const subagents = isObject(result) && isObject(result.details) ? result.details.results : undefined;
  const costs = Array.isArray(subagents) ? subagents.map((one) => one?.usage?.cost) : [];
  return costs.reduce((sum: number, cost) => sum + (typeof cost === "number" ? cost : 0), 0);
}

/** A subagent is another `pi`. Where evenkeel is installed, it charges the task itself. */
function onSubagentCosts(pi: PiApi, handler: Handler<Cost>): void {
  const counted = new Map<string, number>();
  function count(ctx: Context, call: string, result: unknown): void {
    const total = subagentsCostIn(result);
    const usd = total - (counted.get(call) ?? 0);
    if (usd <= 0) return;
    counted.set(call, total);
    if (!isInstalledInPi()) handler(ctx, { usd });
  }
  pi.on("tool_execution_update", ({ toolCallId, partialResult }, ctx) => count(ctx, toolCallId, partialResult));
  pi.on("tool_execution_end", ({ toolCallId, result }, ctx) => {
    count(ctx, toolCallId, result);
    counted.delete(toolCallId);
  });
}

export function piSpending(pi: PiApi, lifecycle: Lifecycle): Spending {
  return {
    onCost(handler) {
      lifecycle.onReply((ctx, reply) => handler(ctx, costOf(reply)));
      onSideCosts(pi, lifecycle, handler);
      onSubagentCosts(pi, handler);
    },
    vetoRequests(objection) {
      lifecycle.onRequest((ctx) => objection(ctx) && ctx.abort());
      pi.on("session_before_compact", (_, ctx) => (objection(ctx) ? { cancel: true } : undefined));
    },
  };
}
