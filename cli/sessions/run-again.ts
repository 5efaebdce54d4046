// evenkeel run --continue: the one command that an engine repeats until it exits 0 or 3.
import { setTimeout as sleep } from "node:timers/promises";
import { joinArguments } from "../../shared/hosts/arguments.ts";
import { readClock } from "../../shared/state/clock.ts";
import type { Lock } from "../../shared/state/lock.ts";
import { readLaunch } from "../../shared/task/launch.ts";
import { reduce } from "../../shared/task/reduce.ts";
import { hasGivenUp, MOST_RESTARTS } from "../../shared/task/restart.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { checkAlerts } from "../alerts/check.ts";
import { Refusal, say } from "../command.ts";
import { observeTasks } from "../status/observe.ts";
import { detach } from "./background.ts";
import { argumentsOf } from "./host-arguments.ts";
import type { Start } from "./launch.ts";
import { refuseMember } from "./ownership.ts";
import { hasNotBegun } from "./resumable.ts";
import { carryOutResume, prepare, reportNotStarted } from "./resume.ts";

const POLL_MS = 100;
/** A little more than the alert command has. */
const ALERT_MS = 15_000;

interface Repeat {
  start: Start;
  vacant: Lock;
  detaches?: boolean;
  runFromStart(isRestart: boolean): Promise<number>;
}

function whyOver(state: TaskState): string | undefined {
  const { work } = state;
  if (work.is === "stopped") return "it was stopped";
  if (work.is === "failed" && !work.retryAt) return `it has failed: ${work.error}`;
  return work.is !== "queued" && hasGivenUp(state) ? `${MOST_RESTARTS} restarts brought no progress` : undefined;
}

/** The options of this command line that the stored launch lacks, since they hold a credential. */
function credentialsIn({ task, args, launch }: Start): string[] {
  const dropped = readLaunch(task)?.dropped ?? [];
  if (dropped.length === 0) return [];
  return joinArguments(argumentsOf(args, launch).filter((one) => "flag" in one && dropped.includes(one.flag)));
}

/** A container ends with this command, and would take the alert's sender with it. */
async function waitForAlerts({ task, policy }: Start): Promise<void> {
  const isDue = (): boolean => observeTasks({ task }).some(({ due }) => due.length > 0);
  if (policy.alerts.command.length === 0 || !isDue()) return;
  await checkAlerts(observeTasks({ task }));
  for (let waited = 0; waited < ALERT_MS && isDue(); waited += POLL_MS) await sleep(POLL_MS);
}

async function carryOn({ start, vacant, detaches, runFromStart }: Repeat): Promise<number> {
  const { task, launch } = start;
  const [observed] = observeTasks({ task });
  if (!observed) return runFromStart(false);
  // Its owner has gone, or has been declared so.
  const state = reduce(observed.state, { type: "exited" }, readClock());
  if (state.work.is === "done" && (launch.check === undefined || state.check?.result === "passed")) {
    say(`task ${task} has finished`);
    return 0;
  }
  const why = whyOver(state);
  if (why)
    throw new Refusal(
      3,
      `task ${task} is left as it is, since ${why}. \`evenkeel resume ${task} --continue\` carries it on.`,
    );
  if (hasNotBegun(task, state)) return runFromStart(true);

  const request = { task, state, hostArgs: credentialsIn(start), carriesOn: true, isByTimer: true, repeated: launch };
  const prepared = await prepare(request).catch((error) => reportNotStarted(task, error));
  return detaches && prepared ? detach(prepared.start) : carryOutResume(request, prepared, vacant);
}

export async function runAgain(repeat: Repeat): Promise<number> {
  refuseMember(repeat.start.task);
  return carryOn(repeat).finally(() => (repeat.detaches ? undefined : waitForAlerts(repeat.start)));
}
