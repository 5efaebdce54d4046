// Runs the command of `--verify`, in the task's directory and under its wrapper.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "shlex";
import { endProcessTree } from "../../shared/state/end-process.ts";
import { identify } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import type { ProcessId } from "../../shared/state/schema.ts";
import { MOST_SENT_BACK } from "../../shared/task/check.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { maskSecrets, ownSecrets } from "../../shared/text/secrets.ts";
import { printable } from "../../shared/text/text.ts";
import { duration } from "../../shared/text/time.ts";
import { OUR_MARK } from "./conversation.ts";

const OUTPUT_CHARS = 6000;
const GRACE_MS = 2000;
/** For the last of its output. A process that it has left behind may keep the pipes open. */
const DRAIN_MS = 500;

export interface CheckResult {
  /** Such as "exited with 1". Undefined for a pass. */
  failure?: string;
  /** The end of it. */
  output: string;
}

export interface CheckOptions {
  deadlineMs: number;
  signal: AbortSignal;
  onStart(process: ProcessId): void;
}

/** omp can be told to work in another directory than the one that it is started in. */
function directoryOf({ files, cwd }: Launch): string {
  return files.findLast(({ option }) => option === "--cwd")?.path ?? cwd;
}

export async function runCheck(launch: Launch, { deadlineMs, signal, onStart }: CheckOptions): Promise<CheckResult> {
  const { wrapper = [], check = "", cwd, env } = launch;
  const script = directoryOf(launch) === cwd ? check : `cd ${quote(directoryOf(launch))} || exit\n${check}`;
  const [program = "", ...args] = [...wrapper, "sh", "-c", script];
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-OUTPUT_CHARS);
    });
  }
  const exited = once(child, "exit");
  const closed = once(child, "close").catch(() => undefined);
  const { pid } = child;
  if (pid === undefined) throw await exited.catch((error) => error);
  const id = identify(pid);
  onStart(id);

  const deadline = AbortSignal.timeout(deadlineMs);
  const interruption = AbortSignal.any([signal, deadline]);
  let ending: Promise<void> | undefined;
  interruption.addEventListener("abort", () => {
    ending = endProcessTree(id, GRACE_MS);
  });
  const [code, killedBy] = await exited;
  const isLate = deadline.aborted;
  await ending;
  // A server that the check has left would hold its port against the next one.
  attempt(() => process.kill(-pid, "SIGTERM"));
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();

  const shown = maskSecrets(printable(output.toWellFormed()), ownSecrets()).trim();
  if (isLate) return { failure: `did not end within ${duration(deadlineMs)}`, output: shown };
  if (code === 0) return { output: shown };
  return { failure: killedBy ? `was ended by ${killedBy}` : `exited with ${code}`, output: shown };
}

export function sendBackPrompt(check: string, { failure, output }: CheckResult, sentBack: number): string {
  return [
    `${OUR_MARK} The task is not finished until this command passes, and it ${failure}:`,
    maskSecrets(check, ownSecrets()),
    output ? `The end of its output:\n${output}` : "It printed nothing.",
    `Nobody is here to answer a question. Mend the cause, and do not weaken the check. This is try ${sentBack + 1} of ${MOST_SENT_BACK}.`,
  ].join("\n\n");
}
