// What a working task is doing, and when it last made progress. It is reported from a timer, off the request's path.
import { processState } from "../../shared/process-state.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { listen } from "../../shared/session/signals.ts";
import { attempt } from "../../shared/state/read.ts";
import type { TaskEvent } from "../../shared/task/events.ts";

const SOON_MS = 200;
const LONGEST_LAG_MS = 15_000;

export function reportProgress({ host, policy }: Setup, report: (event: TaskEvent) => void): void {
  // A subagent's progress is its task's.
  const mainSession = processState<{ advance?(): void }>("heartbeat", () => ({}));
  const activities = new Map<string, string>();
  let progressAt = 0;
  let reportedAt = Number.NEGATIVE_INFINITY;
  let timer: { handle: NodeJS.Timeout; isSoon: boolean } | undefined;

  function flush(): void {
    timer = undefined;
    reportedAt = progressAt;
    const activity = [...activities.values()].at(-1) ?? (host.awaitsBackground() ? "background work" : "model");
    attempt(() => report({ type: "progress", activity, agoMs: Math.round(performance.now() - progressAt) }));
  }

  /** The state may lag by a quarter of the time that makes a stall, unless the activity has changed. */
  function advance(isNewActivity = false): void {
    progressAt = performance.now();
    if (timer?.isSoon || (timer && !isNewActivity)) return;
    const lagMs = Math.min(policy.current().alerts.quiet_seconds * 250 || LONGEST_LAG_MS, LONGEST_LAG_MS);
    const isSoon = isNewActivity || progressAt - reportedAt > lagMs;
    clearTimeout(timer?.handle);
    timer = { handle: setTimeout(flush, isSoon ? SOON_MS : lagMs).unref(), isSoon };
  }

  host.onSession(() => Object.assign(mainSession, { advance }));
  host.onUnload(() => clearTimeout(timer?.handle));
  host.onProgress(() => mainSession.advance?.());
  host.onRequest(() => advance());
  host.onReply(() => advance(true));
  host.onSettled(() => activities.clear());
  host.onActivity((_, { kind, isOver, id = "", name }) => {
    if (kind === "dialog") return;
    if (isOver) activities.delete(kind + id);
    else activities.set(kind + id, name ? `tool ${name}` : kind);
    advance(true);
  });
  // A wait that goes on past its stated end says so several times a second. One that is frozen does not.
  listen(host, ({ type }) => type === "waiting" && mainSession.advance?.());
}
