// The checks before a resume. Each refuses, and touches nothing.

import { existsSync, statSync } from "node:fs";
import { optionWords } from "../../shared/hosts/launch-line.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { readClock } from "../../shared/state/clock.ts";
import { lastResultIn } from "../../shared/state/last-result.ts";
import { launchPath, statePath, taskPath } from "../../shared/state/paths.ts";
import { type Pointer, readPointer, taskOfFile } from "../../shared/state/pointer.ts";
import { attempt, listFolder } from "../../shared/state/read.ts";
import { damageIn } from "../../shared/state/transcript.ts";
import { type Launch, readLaunch } from "../../shared/task/launch.ts";
import { capMet } from "../../shared/task/limits.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { isCredentialFlag } from "../../shared/text/secrets.ts";
import { nearest } from "../../shared/text/suggest.ts";
import { Refusal } from "../command.ts";
import { candidatesOf, refusal } from "./candidates.ts";
import { NOT_WRITTEN, sessionProblem } from "./inspect.ts";

/** Whether the host went before it had saved or done anything, so that the launch can simply be repeated. */
export function hasNotBegun(task: string, state: TaskState | undefined): boolean {
  const pointer = readPointer(task);
  if (!state || candidatesOf(task).length > 0) return false;
  if (typeof pointer === "string") return pointer === "missing" && !state.facts.pointer && existsSync(launchPath(task));
  return sessionProblem(task, pointer) === NOT_WRITTEN && !lastResultIn(task, pointer.id);
}

/** What to do when there is nothing to adopt. */
function otherWayOut(task: string, neverBegan: boolean): string | undefined {
  if (candidatesOf(task).length > 0) return undefined;
  const near = existsSync(taskPath(task)) ? undefined : nearest(task, listFolder(statePath("tasks")));
  if (near) return `There is no task ${task}; did you mean \`evenkeel resume ${near}\`?`;
  const start = `start it with \`evenkeel run ${task} -- omp\` or \`-- pi\``;
  if (!neverBegan) return `If you have no copy, \`evenkeel retire ${task} --force\`, and ${start}.`;
  const repeat = existsSync(launchPath(task))
    ? `repeat its launch with \`evenkeel resume ${task} --continue\`, or `
    : "";
  return `Nothing was saved, so ${repeat}${start}.`;
}

export function requireFolder(task: string, cwd: string): void {
  if (!attempt(() => statSync(cwd).isDirectory()))
    throw refusal(task, `the working directory ${cwd} is gone`, "Create it again, or put it back.");
}

export function requireWhole(task: string, { file, cwd }: Pointer): void {
  const other = taskOfFile(file, task);
  if (other) throw refusal(task, `${file} is a session of task ${other}`);
  requireFolder(task, cwd);
  const damage = damageIn(file);
  if (damage) throw refusal(task, `${file} ${damage}`, "Repair a copy of the file, and adopt that.");
}

export function requireSession(task: string): Pointer {
  const pointer = readPointer(task);
  const problem = sessionProblem(task, pointer);
  if (!problem && typeof pointer !== "string") {
    requireWhole(task, pointer);
    return pointer;
  }
  const what = problem === NOT_WRITTEN ? `its session was ${problem} when the host stopped` : problem;
  const neverBegan = problem === NOT_WRITTEN || pointer === "missing";
  throw refusal(task, `cannot resume ${task}: ${what}`, otherWayOut(task, neverBegan));
}

/** What `run --continue` has been given again. */
export type Repeated = Pick<Launch, "wrapper" | "check">;

function withRepeated(task: string, stored: Launch, repeated: Repeated): Launch {
  const [missing] = stored.withheld?.filter((part) => !repeated[part]) ?? [];
  if (missing)
    throw new Refusal(
      3,
      `its ${missing} held a credential and could not be kept, so nothing starts without it. Repeat the whole launch with \`evenkeel run ${task} --continue …\`.`,
    );
  const { wrapper = stored.wrapper, check = stored.check } = repeated;
  return { ...stored, wrapper, check, withheld: undefined };
}

/** An option that is left out may be all that blocks a command, so nothing starts without it. */
export function requireLaunch(
  task: string,
  hostArgs: string[],
  isUnattended: boolean,
  repeated: Repeated = {},
): Launch {
  const stored = readLaunch(task);
  if (!stored)
    throw new Refusal(
      3,
      `how task ${task} was launched is no longer stored in ${launchPath(task)}, so its restrictions are unknown. To go on without them, \`evenkeel adopt\` its session file.`,
    );
  const launch = withRepeated(task, stored, repeated);
  requireFolder(task, launch.cwd);
  const given = optionWords(hostArgs);
  const again = (flags: string[]): string => `\`evenkeel resume ${task} --continue -- ${flags.join(" … ")} …\``;
  const gone = launch.files.filter(({ path }) => !existsSync(path));
  const goneOptions = gone.map(({ option }) => option);
  const count = (words: string[], option: string): number => words.filter((word) => word === option).length;
  if (goneOptions.some((option) => count(given, option) < count(goneOptions, option))) {
    const files = gone.map(({ option, path }) => `${path} (${option})`).join(", ");
    throw new Refusal(
      3,
      `what its launch named is gone: ${files}. Put it back, or name another with ${again(goneOptions)}.`,
    );
  }
  // A person who only leaves a key out gets the host's own login, or its error.
  const missing = launch.dropped.filter((flag) => !given.includes(flag) && (isUnattended || !isCredentialFlag(flag)));
  if (missing.length > 0)
    throw new Refusal(
      3,
      `${missing.join(", ")} of the launch line could not be kept, so the work is not carried on without it. Run ${again(missing)}.`,
    );
  return launch;
}

export function requireUnderCaps(task: string, state: TaskState | undefined, policy: Policy): void {
  const cap = state && capMet(state.spent, readClock().uptimeMs, policy.tasks);
  if (cap)
    throw new Refusal(
      3,
      `${cap.error}. Raise that in ${policy.file}, then run \`evenkeel resume ${task} --continue\`.`,
    );
}
