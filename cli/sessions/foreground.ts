// Runs a host as if the user had started it: the terminal and the signals are its own.
import type { ChildProcess } from "node:child_process";
import { openSync } from "node:fs";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { quote } from "shlex";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import { isStdinPiped } from "../../shared/hosts/storable.ts";
import { endProcess } from "../../shared/state/end-process.ts";
import type { Lock } from "../../shared/state/lock.ts";
import { launchPath, statePath } from "../../shared/state/paths.ts";
import { identify } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Mode } from "../../shared/state/schema.ts";
import type { Exited } from "../../shared/task/events.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import type { Work } from "../../shared/task/state.ts";
import { readTaskState, reportTo } from "../../shared/task/store.ts";
import { messageOf, printable } from "../../shared/text/text.ts";
import { checkAlerts } from "../alerts/check.ts";
import { say } from "../command.ts";
import { packagePath } from "../installed.ts";
import { observeTasks } from "../status/observe.ts";
import { type Invocation, reportLaunch, reportWhileHeld, type Start, startHost } from "./launch.ts";
import { storeStdin } from "./stdin.ts";
import { warnIfTemporary } from "./temporary.ts";
import { endToolProcesses } from "./tool-processes.ts";

const LOOK_MS = 30_000;
const STOP_GRACE_MS = 3000;
const TYPED_SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const SENT_SIGNALS: NodeJS.Signals[] = ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];

/** `store`: read this process's own to its end first. `stored`: that of an earlier start. */
export type Stdin = "inherit" | "ignore" | "store" | "stored";

export function stdinFor(mode: Mode): Stdin {
  if (!isHeadless({ mode }) || isatty(0)) return "inherit";
  // `nohup` leaves a /dev/null that cannot be read.
  return isStdinPiped() ? "store" : "ignore";
}

function advise({ launch, policy, args }: Start): void {
  warnIfTemporary(statePath(), "Set EVENKEEL_HOME to a lasting place.");
  if (!policy.file) say("there is no policy, so nothing holds this session to a class; `evenkeel init` writes one");
  const advice = PROFILES[launch.host].advice?.(args);
  if (advice) say(`${advice}. Run \`${launch.host} install ${quote(packagePath(""))}\`.`);
  if (launch.dropped.length > 0)
    say(
      `warning: ${launch.dropped.join(", ")} holds a credential, which is never stored, so nothing can restart this task by itself. Keep keys in the host's login or in the environment.`,
    );
}

/** A headless run exits 0 only for a finish. 3 is evenkeel's code for a refusal, so a host's own 3 becomes 1. */
function exitCodeOf(code: number, work: Work | undefined): number {
  if (work?.is === "failed" && work.kind === "refused") return code;
  if (code !== 3 && (code !== 0 || work?.is === "done")) return code;
  say(printable(`the task has not finished${work?.is === "failed" ? `: ${work.error}` : ""}`));
  return 1;
}

/** A SIGINT that was sent to this process alone, and not typed, may never reach the host. */
function stopTask(task: string, host: ChildProcess | undefined): void {
  attempt(() => reportTo(task, { type: "stop" }));
  const id = host?.pid === undefined ? undefined : identify(host.pid);
  if (id) setTimeout(() => endProcess(id, STOP_GRACE_MS), STOP_GRACE_MS).unref();
}

/** Gives the host's exit, or the signal that came while there was no host yet. */
async function runHost(invocation: Invocation, lock: Lock, stdin: Stdin): Promise<Exited | undefined> {
  const { start } = invocation;
  const { task } = start;
  let host: ChildProcess | undefined;
  const signalled = new Promise<Exited>((resolve) => {
    for (const signal of [...SENT_SIGNALS, ...TYPED_SIGNALS]) {
      process.on(signal, () => {
        if (signal === "SIGINT" && start.mode !== "tui") stopTask(task, host);
        if (!host) resolve({ type: "exited", signal });
        // A terminal sends its keys to the host too, and a second SIGINT would force it to quit.
        else if (SENT_SIGNALS.includes(signal) || !isatty(0)) host.kill(signal);
      });
    }
  });
  if (!reportLaunch(invocation, stdin === "store" ? "stdin" : "starting")) return undefined;

  const piped = stdin === "store" ? await Promise.race([storeStdin(start), signalled]) : stdin === "stored";
  if (typeof piped === "object") {
    reportWhileHeld(task, lock, piped);
    return piped;
  }
  const input = piped ? openSync(launchPath(task, "stdin"), "r") : stdin === "inherit" ? "inherit" : "ignore";
  const { child, exit } = startHost(invocation, lock, { stdio: [input, "inherit", "inherit"] });
  host = child;
  return exit;
}

/** `onRejected` is called if the host exits with an error before it has opened its session. */
export async function runInForeground(
  invocation: Invocation,
  lock: Lock,
  stdin: Stdin,
  onRejected?: () => void,
): Promise<number> {
  const { start } = invocation;
  const { task } = start;
  advise(start);
  // A host that is frozen or killed cannot say so.
  const look = (): Promise<void> => checkAlerts(observeTasks({ task })).catch(() => undefined);
  setInterval(look, Math.min(start.policy.alerts.quiet_seconds * 500 || LOOK_MS, LOOK_MS)).unref();

  const exit = await runHost(invocation, lock, stdin).catch(async (error) => {
    reportWhileHeld(task, lock, {
      type: "not-started",
      failure: { is: "failed", kind: "launch", error: messageOf(error) },
    });
    await look();
    throw error;
  });
  if (!exit) return 0;
  const work = readTaskState(task)?.work;
  if (work?.is === "failed" && work.kind === "launch") onRejected?.();
  if (work?.is === "stopped") await endToolProcesses(task);
  await look();
  const { code = 1 } = exit;
  const signal = exit.signal as NodeJS.Signals | undefined;
  if (!signal) return isHeadless(start) ? exitCodeOf(code, work) : code;
  process.removeAllListeners(signal).kill(process.pid, signal);
  return 128 + constants.signals[signal];
}
