// The queue of `tasks.max_running`. It has no daemon and no list: each task's launcher waits for its own turn.
import { setTimeout as sleep } from "node:timers/promises";
import { loadPolicy, type Policy } from "../../shared/policy/load.ts";
import { withLease } from "../../shared/state/lock.ts";
import { ownNamespaces } from "../../shared/state/namespaces.ts";
import { statePath } from "../../shared/state/paths.ts";
import { attempt } from "../../shared/state/read.ts";
import { readLaunch, writeLaunch } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { hasLeft, isOutcome } from "../../shared/task/state.ts";
import { reportTo } from "../../shared/task/store.ts";
import { say } from "../command.ts";
import { type ObservedTask, observeTasks } from "../status/observe.ts";
import { restartInBackground } from "./background.ts";
import { storeEnvironment } from "./environment.ts";
import type { Start } from "./launch.ts";

const NEAR_POLL_MS = 200;
const FAR_POLL_MS = 2000;

/** A panel's members have a deadline, and the task that convened them has a place already. */
function isAtWork({ state, presence, panel }: ObservedTask): boolean {
  const { work, owner, mode, facts } = state;
  const isBusy = owner.is === "stopping" || (!isOutcome(work) && work.is !== "queued");
  return isBusy && presence === "alive" && isHeadless({ mode }) && !panel && !facts.cwd;
}

function isWaiting({ state, presence }: ObservedTask): boolean {
  return (
    state.work.is === "queued" && state.progress.activity !== "stdin" && presence === "alive" && !hasLeft(state.owner)
  );
}

/** Its launcher was killed, and another task's can start it just as it was. Any other such task is the timer's. */
function isRevivable({ task, state, restart }: ObservedTask): boolean {
  if (state.work.is !== "queued" || restart?.action !== "start") return false;
  const { queuedWith, namespaces } = readLaunch(task) ?? {};
  const own = ownNamespaces();
  const isElsewhere = namespaces?.boot === own?.boot && namespaces?.ids !== own?.ids;
  return queuedWith?.withheld.length === 0 && !isElsewhere;
}

export function inLaunchOrder(tasks: ObservedTask[]): ObservedTask[] {
  return tasks.toSorted((a, b) => a.state.launchedAt - b.state.launchedAt || (a.task < b.task ? -1 : 1));
}

/** Those at work, and then those that are queued. `joining` is about to be. */
function readLine(joining?: string): ObservedTask[] {
  const tasks = observeTasks({});
  const queued = tasks.filter((one) => one.task === joining || isWaiting(one) || isRevivable(one));
  return [...tasks.filter((one) => one.task !== joining && isAtWork(one)), ...inLaunchOrder(queued)];
}

async function revive(line: ObservedTask[], places: number): Promise<void> {
  for (const { task } of line.slice(0, places).filter(isRevivable))
    await attempt(() => restartInBackground(task))?.until(() => true);
}

/** For a launcher that has given its place up. */
export async function passPlaceOn({ tasks: { max_running } }: Policy): Promise<void> {
  if (max_running !== undefined) await revive(readLine(), max_running);
}

/** The limit follows edits to the policy, as long as they are sound. */
async function placesIn(file: string | undefined, before: number): Promise<number> {
  const { tasks, problems } = await loadPolicy(file);
  return problems.length > 0 ? before : (tasks.max_running ?? Number.POSITIVE_INFINITY);
}

/** Takes a place if there is one, and returns the tasks that are ahead. */
function askForPlace(task: string, places: number): ObservedTask[] {
  return withLease(statePath("queue"), () => {
    const line = readLine(task);
    const ahead = line.slice(
      0,
      line.findIndex((one) => one.task === task),
    );
    if (ahead.length < places) reportTo(task, { type: "admitted" });
    return ahead;
  });
}

/** There is no place while as many as there are places are ahead, so only that many are watched. */
async function waitForChange(
  { policy }: Start,
  ahead: ObservedTask[],
  places: number,
  signal: AbortSignal,
): Promise<void> {
  let watched = ahead.slice(-places);
  do {
    await sleep(watched.some(isAtWork) ? NEAR_POLL_MS : FAR_POLL_MS, undefined, { signal });
    watched = watched.flatMap(({ task }) => observeTasks({ task })).filter((one) => isAtWork(one) || isWaiting(one));
  } while (watched.length === places && (await placesIn(policy.file, places)) === places);
}

/** Returns once the task has its place. It throws if `signal` ends the wait. */
export async function waitForPlace(start: Start, signal: AbortSignal): Promise<void> {
  const { task, launch, policy } = start;
  let places = policy.tasks.max_running ?? Number.POSITIVE_INFINITY;
  let ahead = askForPlace(task, places);
  if (ahead.length < places) return;
  storeEnvironment(task, launch);
  reportTo(task, { type: "queued" });
  say(`task ${task} is queued, since tasks.max_running is ${places}`);
  while (ahead.length >= places) {
    if (!ahead.some(isWaiting)) await revive(ahead, places);
    await waitForChange(start, ahead, places, signal);
    places = await placesIn(policy.file, places);
    ahead = askForPlace(task, places);
  }
  // Its variables need be stored no longer.
  writeLaunch(task, { ...launch, queuedWith: undefined });
}
