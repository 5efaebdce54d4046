// Ends a task's run at a cap, or in a loop.
import { digestOf } from "../../shared/hosts/calls.ts";
import { notify } from "../../shared/hosts/notify.ts";
import type { Context, Spending } from "../../shared/hosts/types.ts";
import { processState } from "../../shared/process-state.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { readClock } from "../../shared/state/clock.ts";
import { livePid } from "../../shared/state/processes.ts";
import { capMet, isAtLimit, loopFound, timeCapMet } from "../../shared/task/limits.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import type { Failure, TaskState } from "../../shared/task/state.ts";
import type { Account } from "./account.ts";
import { countRepeats } from "./repeats.ts";

const LOOK_MS = 500;

/** Returns the check to make before each request, which gives the reason against it. */
export function enforceLimits({ host, policy }: Setup, account: Account): Parameters<Spending["vetoRequests"]>[0] {
  // A subagent's loop ends its task.
  const main = processState<{ onRepeats?(repeats: number, tool: string): void }>("limits", () => ({}));
  const repeatsAfter = countRepeats();
  let timer: NodeJS.Timeout | undefined;

  function endRun(ctx: Context, state: TaskState, failure: Failure): void {
    if (state.owner.is !== "open" || isAtLimit(state.work)) return;
    account.report({ type: "limit-met", failure });
    // A host would go on with its next prompt and its background work. Under `run`, the launcher gives the cause.
    const pid = isHeadless(state) && livePid(state.owner.id);
    if (pid) process.kill(pid, "SIGTERM");
    else notify(ctx, `stopping: ${failure.error}`, "error");
    ctx.abort();
  }

  /** A reply that takes the task past its cap may be its last, so only the next request is refused. */
  function objectionToRequest(ctx: Context, isForPrompt = false): string | undefined {
    const { tasks } = policy.current();
    const state = (tasks.max_usd ?? tasks.max_hours) === undefined ? undefined : account.state();
    if (!state) return undefined;
    const failure = capMet(state.spent, readClock().uptimeMs, tasks);
    // A title or a recap that is refused after the last answer fails nothing.
    if (failure && (state.work.is === "running" || isForPrompt)) endRun(ctx, state, failure);
    return failure?.error;
  }

  async function lookAtTime(ctx: Context): Promise<void> {
    await policy.refresh(ctx);
    const { tasks } = policy.current();
    const state = tasks.max_hours === undefined ? undefined : account.state();
    const failure = state && timeCapMet(state.spent, readClock().uptimeMs, tasks);
    if (failure && state?.work.is === "running") endRun(ctx, state, failure);
  }

  host.onSession((ctx) => {
    main.onRepeats = (repeats, tool) => {
      const failure = loopFound(repeats, tool, policy.current().tasks);
      const state = failure && account.state();
      if (failure && state && isHeadless(state)) endRun(ctx, state, failure);
    };
    clearInterval(timer);
    timer = setInterval(() => account.isOwn() && lookAtTime(ctx).catch(() => undefined), LOOK_MS).unref();
  });
  host.onUnload(() => clearInterval(timer));
  host.onCallFinished((_, call) => main.onRepeats?.(repeatsAfter(digestOf(call), call.tookMs), call.name));
  return objectionToRequest;
}
