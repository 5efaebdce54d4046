// The processes of the tool calls in flight, so that they can be ended if their host is killed. No host names them.
// They are the host's children that are new since the calls began; what an earlier call left running is not among them.
import type { Host } from "../../shared/hosts/host.ts";
import { childPids, identify } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import type { TaskEvent } from "../../shared/task/events.ts";
import { senderPids } from "../../shared/task/raise.ts";

const FIRST_LOOK_MS = 25;
const LONGEST_PAUSE_MS = 250;

export function reportToolProcesses(host: Host, isTask: () => boolean, report: (event: TaskEvent) => void): void {
  const calls = new Set<string>();
  let timer: NodeJS.Timeout | undefined;

  function lookAfter(pauseMs: number, earlier: number[]): void {
    timer = setTimeout(() => {
      const processes = childPids().flatMap((pid) =>
        earlier.includes(pid) || senderPids().has(pid) ? [] : identify(pid),
      );
      attempt(() => report({ type: "tool-processes", processes }));
      lookAfter(Math.min(pauseMs * 2, LONGEST_PAUSE_MS), earlier);
    }, pauseMs).unref();
  }

  function stopLooking(): void {
    calls.clear();
    clearTimeout(timer);
    report({ type: "tool-processes", processes: [] });
  }

  host.onActivity((_, { kind, isOver, id = "" }) => {
    if (kind !== "tool" || !isTask()) return;
    if (isOver) calls.delete(id);
    else if (calls.add(id).size === 1) lookAfter(FIRST_LOOK_MS, childPids());
    if (calls.size === 0) stopLooking();
  });
  host.onSettled(stopLooking);
  host.onUnload(() => clearTimeout(timer));
}
