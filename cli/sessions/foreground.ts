// Runs a task as if the user had started its host: the terminal, the signals and the exit code are the host's.
import { constants } from "node:os";
import type { Lock } from "../../shared/state/lock.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Exited } from "../../shared/task/events.ts";
import { isAtLimit } from "../../shared/task/limits.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import type { Work } from "../../shared/task/state.ts";
import { readTaskState } from "../../shared/task/store.ts";
import { deleteOldFiles } from "../../shared/task/tidy.ts";
import { messageOf, oneLine, printable } from "../../shared/text/text.ts";
import { checkAlerts } from "../alerts/check.ts";
import { Refusal, say } from "../command.ts";
import { observeTasks } from "../status/observe.ts";
import { advise } from "./advice.ts";
import { trimOutput } from "./background.ts";
import type { Invocation, Start } from "./launch.ts";
import { passPlaceOn } from "./queue.ts";
import { followSignals } from "./signals.ts";
import type { Stdin } from "./stdin.ts";
import { carryOut, type Launcher, reportAs } from "./steps.ts";
import { endToolProcesses } from "./tool-processes.ts";
import { whatWrapperHides } from "./wrapper.ts";

const LOOK_MS = 30_000;
/** A host under a wrapper leaves all of its alerts to its launcher. */
const WRAPPED_LOOK_MS = 1000;

/** A headless run exits 0 only for a finish. 3 is evenkeel's code for a refusal, so a host's own 3 becomes 1. */
function exitCodeOf(code: number, work: Work | undefined): number {
  if (work?.is === "failed" && work.kind === "refused") return code;
  if (code !== 3 && (code !== 0 || work?.is === "done")) return code;
  say(printable(`the task has not finished${work?.is === "failed" ? `: ${work.error}` : ""}`));
  return 1;
}

function exitLike({ code = 1, signal }: Exited, start: Start, work: Work | undefined): number {
  // The signal that ended the host was evenkeel's own.
  if (isHeadless(start) && isAtLimit(work)) return exitCodeOf(0, work);
  if (!signal) return isHeadless(start) ? exitCodeOf(code, work) : code;
  process.removeAllListeners(signal).kill(process.pid, signal);
  return 128 + constants.signals[signal as NodeJS.Signals];
}

/** A host that is frozen or killed cannot say so. */
async function look(task: string): Promise<void> {
  trimOutput(task);
  await checkAlerts(observeTasks({ task })).catch(() => undefined);
}

function reportFailure(launcher: Launcher, error: unknown): void {
  const kind = error instanceof Refusal && error.code === 3 ? "refused" : "launch";
  reportAs(launcher, { type: "not-started", failure: { is: "failed", kind, error: oneLine(messageOf(error), 400) } });
}

/** `onRejected` is called if the host exits with an error before it has opened its session. */
export async function runInForeground(
  invocation: Invocation,
  lock: Lock,
  stdin: Stdin,
  onRejected?: () => void,
): Promise<number> {
  const { start } = invocation;
  const { task, launch, policy } = start;
  advise(start);
  const lookMs = launch.wrapper ? WRAPPED_LOOK_MS : LOOK_MS;
  const looking = setInterval(() => look(task), Math.min(policy.alerts.quiet_seconds * 500 || lookMs, lookMs)).unref();
  const launcher: Launcher = { start, lock, signals: followSignals(start) };

  let exit: Exited | undefined;
  let work: Work | undefined;
  try {
    exit = await carryOut(launcher, invocation, stdin);
    clearInterval(looking);
    work = readTaskState(task)?.work;
    if (work?.is === "stopped" || isAtLimit(work)) await endToolProcesses(task);
    if (work?.is === "failed" && work.kind === "launch") {
      onRejected?.();
      const hidden = whatWrapperHides(task, launch);
      if (hidden) throw new Refusal(2, hidden);
    }
  } catch (error) {
    reportFailure(launcher, error);
    throw error;
  } finally {
    await look(task);
    if (!launcher.signals.ending.aborted || work?.is === "stopped") await passPlaceOn(policy).catch(() => undefined);
    attempt(() => deleteOldFiles(Date.now()));
  }
  return exit ? exitLike(exit, start, work) : 3;
}
