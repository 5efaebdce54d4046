// Starts a launcher that outlives this command and its terminal. What it prints goes to the task's output.log.

import { spawn } from "node:child_process";
import { closeSync, constants, fstatSync, ftruncateSync, openSync, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isStdinPiped } from "../../shared/hosts/storable.ts";
import { taskPath } from "../../shared/state/paths.ts";
import { attempt } from "../../shared/state/read.ts";
import { makeFolder, writeText } from "../../shared/state/write.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { readTaskState } from "../../shared/task/store.ts";
import { printable } from "../../shared/text/text.ts";
import { print, Refusal } from "../command.ts";
import { packagePath } from "../installed.ts";
import { advise } from "./advice.ts";
import { splitAtSeparator } from "./host-arguments.ts";
import type { Start } from "./launch.ts";

const POLL_MS = 20;
const START_MS = 10_000;
/** A pipe that has not ended by now is left to the launcher. */
const STDIN_MS = 500;
const FULL_BYTES = 4 << 20;
const KEPT_BYTES = 1 << 20;
const { O_APPEND, O_CREAT, O_NOFOLLOW, O_RDWR } = constants;

export function outputPath(task: string): string {
  return taskPath(task, "output.log");
}

/** An agent may be able to put a link in the file's place. */
function withOutput<Result>(task: string, flags: number, use: (descriptor: number) => Result): Result {
  const descriptor = openSync(outputPath(task), O_RDWR | O_APPEND | O_NOFOLLOW | flags, 0o600);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function endOf(descriptor: number, bytes: number): Buffer {
  const end = Buffer.alloc(bytes);
  readSync(descriptor, end, 0, bytes, fstatSync(descriptor).size - bytes);
  return end;
}

/** Empties a full output.log, and keeps its end as output.1.log. Those who write to it append, and so go on. */
export function trimOutput(task: string): void {
  const trim = (descriptor: number): void => {
    if (fstatSync(descriptor).size < FULL_BYTES) return;
    const end = endOf(descriptor, KEPT_BYTES);
    ftruncateSync(descriptor);
    writeText(taskPath(task, "output.1.log"), end);
  };
  attempt(() => withOutput(task, 0, trim));
}

export interface Background {
  /** Waits until the new launcher's task is as `isReady` says. If the launcher exits first, gives its code and words. */
  until(isReady: (state: TaskState, waitedMs: number) => boolean): Promise<{ code: number; said: string } | undefined>;
}

function startInBackground(
  task: string,
  args: string[],
  stdin: "inherit" | "ignore",
  env: NodeJS.ProcessEnv,
): Background {
  const earlierOwner = readTaskState(task)?.owner.id.start;
  makeFolder(taskPath(task));
  trimOutput(task);
  const { child, sizeBefore } = withOutput(task, O_CREAT, (output) => ({
    sizeBefore: fstatSync(output).size,
    child: spawn(process.execPath, [packagePath("dist/cli.mjs"), ...args], {
      detached: true,
      stdio: [stdin, output, output],
      // No agent waits for it, so it is no part of the task that may have started this command.
      env: { ...env, EVENKEEL_CLAIMED_BY: undefined },
    }),
  }));
  child.unref();
  const said = (): string =>
    withOutput(task, 0, (output) => endOf(output, Math.max(0, fstatSync(output).size - sizeBefore)).toString());

  return {
    async until(isReady) {
      for (let waited = 0; waited < START_MS; waited += POLL_MS) {
        await sleep(POLL_MS);
        const state = readTaskState(task);
        const isOurs = state !== undefined && state.owner.id.start !== earlierOwner;
        if (child.exitCode !== null || child.signalCode !== null)
          return { code: child.exitCode ?? 1, said: printable(attempt(said) ?? "") };
        if (isOurs && isReady(state, waited)) break;
      }
      return undefined;
    },
  };
}

/** As the timer does. */
export function restartInBackground(task: string): Background {
  // Each task has its own record, whatever this process was given.
  const env = { ...process.env, EVENKEEL_LIVE_MODEL_FILE: undefined };
  return startInBackground(task, ["resume", task, "--continue", "--by-timer"], "ignore", env);
}

export function isInQueue({ work, progress }: TaskState): boolean {
  return work.is === "queued" && progress.activity === "queue";
}

function hasBegunOrQueued(state: TaskState, waitedMs: number): boolean {
  if (state.progress.activity === "stdin") return waitedMs > STDIN_MS;
  return state.work.is !== "queued" || isInQueue(state);
}

/** Runs this same command again in the background, without its `--detach`. */
export async function detach(start: Start): Promise<number> {
  const { task, mode } = start;
  if (!isHeadless({ mode }))
    throw new Refusal(2, "--detach is for a task that needs no terminal and no client; add -p");
  advise(start);
  const [own, rest] = splitAtSeparator(process.argv.slice(2));
  const args = [...own.filter((arg) => arg !== "--detach"), "--", ...rest];
  const exit = await startInBackground(task, args, isStdinPiped() ? "inherit" : "ignore", process.env).until(
    hasBegunOrQueued,
  );
  if (exit) process.stderr.write(exit.said);
  else
    print(
      `${readTaskState(task)?.work.is === "queued" ? "Queued" : "Started"} ${task}. Its output goes to ${outputPath(task)}`,
    );
  return exit?.code ?? 0;
}
