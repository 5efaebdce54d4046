// What a working task is doing, and when it last made progress. It reaches the record from a timer, off the request's path.
import { processState } from "../../shared/process-state.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Facts } from "../../shared/state/record.ts";

const SOON_MS = 200;
const LONGEST_LAG_MS = 15_000;

export interface Heartbeat {
  /** As it was last published. */
  beat(): Pick<Facts, "activity" | "progress">;
  /** A run starts, or goes on after a wait or a dialog. */
  restart(): void;
}

export function createHeartbeat({ host, policy }: Setup, publish: () => void): Heartbeat {
  // A subagent's progress is its task's.
  const task = processState<{ advance?(): void }>("heartbeat", () => ({}));
  const open = new Map<string, string>();
  let progressAt = 0;
  let shownAt = 0;
  let activity = "model";
  let timer: { handle: NodeJS.Timeout; isSoon: boolean } | undefined;

  function flush(): void {
    timer = undefined;
    shownAt = progressAt;
    activity = [...open.values()].at(-1) ?? "model";
    attempt(publish);
  }

  /** The record may lag by a quarter of the time that makes a stall. */
  function advance(isNews = false): void {
    progressAt = Date.now();
    if (timer?.isSoon || (timer && !isNews)) return;
    const lagMs = Math.min(policy.current().alerts.quiet_seconds * 250 || LONGEST_LAG_MS, LONGEST_LAG_MS);
    const isSoon = isNews || progressAt - shownAt > lagMs;
    clearTimeout(timer?.handle);
    timer = { handle: setTimeout(flush, isSoon ? SOON_MS : lagMs).unref(), isSoon };
  }

  host.onSession(() => Object.assign(task, { advance }));
  host.onUnload(() => clearTimeout(timer?.handle));
  host.onProgress(() => task.advance?.());
  host.onRequest(() => advance());
  host.onSettled(() => open.clear());
  host.onActivity((_, { kind, isOver, id = "", name }) => {
    if (kind === "dialog") return;
    if (isOver) open.delete(kind + id);
    else open.set(kind + id, name ? `tool ${name}` : kind);
    advance(true);
  });
  return {
    beat: () => ({ activity, progress: new Date(shownAt).toISOString() }),
    restart() {
      progressAt = Date.now();
      shownAt = Date.now();
      activity = [...open.values()].at(-1) ?? "model";
    },
  };
}
