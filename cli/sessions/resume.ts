// evenkeel resume
import { existsSync, statSync } from "node:fs";
import { findPolicy } from "../../shared/policy/load.ts";
import { unclaimed } from "../../shared/session/task.ts";
import { statePath, taskPath } from "../../shared/state/paths.ts";
import { type Pointer, readPointer } from "../../shared/state/pointer.ts";
import { attempt, listFolder } from "../../shared/state/read.ts";
import { nearest } from "../../shared/text/suggest.ts";
import { FLAG, parse, print } from "../command.ts";
import { safeName } from "../names.ts";
import { validPolicy } from "../policy/valid.ts";
import { candidatesOf, refusal } from "./candidates.ts";
import { runInForeground, splitArgs } from "./foreground.ts";
import { NOT_WRITTEN, sessionProblem } from "./inspect.ts";
import { asShell, invocationOf, writeLaunchFiles } from "./launch.ts";
import { claim, otherTaskOf, requireVacant } from "./ownership.ts";
import { damageIn } from "./transcript.ts";

function soundPointer(task: string): Pointer {
  const pointer = readPointer(task);
  const problem = sessionProblem(task, pointer);
  if (!problem && typeof pointer !== "string") return pointer;
  const what = problem === NOT_WRITTEN ? `its session was ${problem} when the host stopped` : problem;
  throw refusal(
    task,
    `cannot resume ${task}: ${what}`,
    otherWayOut(task, problem === NOT_WRITTEN || pointer === "missing"),
  );
}

/** What to do when there is nothing to adopt. */
function otherWayOut(task: string, neverBegan: boolean): string | undefined {
  if (candidatesOf(task).length > 0) return undefined;
  const near = existsSync(taskPath(task)) ? undefined : nearest(task, listFolder(statePath("tasks")));
  if (near) return `There is no task ${task}; did you mean \`evenkeel resume ${near}\`?`;
  const start = `start it with \`evenkeel run ${task} -- omp\` or \`-- pi\``;
  return neverBegan
    ? `Nothing was saved, so ${start}.`
    : `If you have no copy, \`evenkeel retire ${task} --force\`, and ${start}.`;
}

export function requireWhole(task: string, { file, cwd }: Pointer): void {
  const other = otherTaskOf(task, file);
  if (other) throw refusal(task, `${file} is a session of task ${other}`);
  if (!attempt(() => statSync(cwd).isDirectory())) {
    throw refusal(task, `the working directory ${cwd} is gone`, "Create it again, or put it back.");
  }
  const damage = damageIn(file);
  if (damage) throw refusal(task, `${file} ${damage}`, "Repair a copy of the file, and adopt that.");
}

export default async function resume(args: string[]): Promise<number> {
  const [own, hostArgs] = splitArgs(args);
  const { values, positionals } = parse(own, { print: FLAG }, 1);
  const task = safeName(positionals[0]);
  const vacant = requireVacant(task);
  const pointer = soundPointer(task);
  requireWhole(task, pointer);

  const { host, program, cwd, model } = pointer;
  const invocation = invocationOf({
    task,
    host,
    program,
    cwd,
    session: pointer,
    // Without --model, omp picks another if the saved one is gone, and Pi stays on a stand-in.
    args: [...(model ? ["--model", model] : []), ...pointer.args, ...hostArgs],
    policy: await validPolicy(pointer.policy ?? findPolicy()),
    recordFile: unclaimed().recordFile ?? pointer.recordFile,
  });
  if (values.print) {
    writeLaunchFiles(invocation);
    print(asShell(invocation));
    return 0;
  }
  const lock = claim(task, vacant);
  soundPointer(task); // It may have been retired while the file was being read.
  return runInForeground(invocation, lock);
}
