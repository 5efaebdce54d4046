// The signals that a launcher gets. They are meant for its host, and end whatever else it is doing.
import type { ChildProcess } from "node:child_process";
import { isatty } from "node:tty";
import { endProcess } from "../../shared/state/end-process.ts";
import { identify, livePid } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import { reportTo } from "../../shared/task/store.ts";
import { openHostOf, type Start } from "./launch.ts";

const STOP_GRACE_MS = 3000;
const TYPED_SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const SENT_SIGNALS: NodeJS.Signals[] = ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];

export interface Signals {
  /** Aborted by a signal that asks the launcher to end. Its reason is that signal. */
  ending: AbortSignal;
  /** The host or its wrapper, while that runs. */
  child?: ChildProcess;
}

export function followSignals({ task, mode, launch }: Start): Signals {
  const controller = new AbortController();
  const signals: Signals = { ending: controller.signal };

  /** A wrapper need not pass signals on. */
  function hostPid(): number | undefined {
    const host = launch.wrapper && openHostOf(task);
    const { pid, exitCode, signalCode } = signals.child ?? {};
    return (host && livePid(host)) ?? (exitCode === null && signalCode === null ? pid : undefined);
  }

  /** A SIGINT that was sent to this process alone, and not typed, may never reach the host. */
  function stopTask(): void {
    attempt(() => reportTo(task, { type: "stop" }));
    const pid = hostPid();
    const host = pid === undefined ? undefined : identify(pid);
    if (host) setTimeout(() => endProcess(host, STOP_GRACE_MS), STOP_GRACE_MS).unref();
  }

  for (const signal of [...SENT_SIGNALS, ...TYPED_SIGNALS]) {
    process.on(signal, () => {
      if (signal === "SIGINT" && mode !== "tui") stopTask();
      // A host may have a use of its own for SIGUSR1 and SIGUSR2.
      if (!signals.child || !signal.startsWith("SIGUSR")) controller.abort(signal);
      // A terminal sends its keys to the host too, and a second SIGINT would force it to quit.
      const pid = SENT_SIGNALS.includes(signal) || !isatty(0) ? hostPid() : undefined;
      if (pid) attempt(() => process.kill(pid, signal));
    });
  }
  return signals;
}
