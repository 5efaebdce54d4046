// evenkeel resume
import { existsSync, statSync } from "node:fs";
import { isatty } from "node:tty";
import { isHeadless } from "../../shared/hosts/branch.ts";
import { optionWords } from "../../shared/hosts/launch-line.ts";
import { findPolicy } from "../../shared/policy/load.ts";
import { appendHistory } from "../../shared/state/history.ts";
import { recordPath, statePath, taskPath } from "../../shared/state/paths.ts";
import { type Pointer, readPointer, taskOfFile } from "../../shared/state/pointer.ts";
import { attempt, listFolder } from "../../shared/state/read.ts";
import { amendRecord } from "../../shared/state/record.ts";
import { clearInterrupted, leaveWake, takeWake } from "../../shared/state/task-files.ts";
import { damageIn } from "../../shared/state/transcript.ts";
import { unclaimed } from "../../shared/task/assignment.ts";
import { nearest } from "../../shared/text/suggest.ts";
import { FLAG, parse, print, Refusal, say, UsageError } from "../command.ts";
import { safeName } from "../names.ts";
import { validPolicy } from "../policy/valid.ts";
import { readTasks } from "../status/tasks.ts";
import { candidatesOf, refusal } from "./candidates.ts";
import { runInForeground, splitArgs } from "./foreground.ts";
import { NOT_WRITTEN, sessionProblem } from "./inspect.ts";
import { asShell, invocationOf, writeLaunchFiles } from "./launch.ts";
import { claim, requireVacant } from "./ownership.ts";
import { continuationOf } from "./unfinished.ts";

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
  const other = taskOfFile(file, task);
  if (other) throw refusal(task, `${file} is a session of task ${other}`);
  if (!attempt(() => statSync(cwd).isDirectory())) {
    throw refusal(task, `the working directory ${cwd} is gone`, "Create it again, or put it back.");
  }
  const damage = damageIn(file);
  if (damage) throw refusal(task, `${file} ${damage}`, "Repair a copy of the file, and adopt that.");
}

/** A key cannot be stored, and a hook that is left out may be all that blocks a command. */
function requireOptions({ task, dropped = [] }: Pointer, hostArgs: string[], isUnattended: boolean): void {
  const missing = dropped.filter((flag) => !optionWords(hostArgs).includes(flag));
  if (missing.length === 0) return;
  const what = `${missing.join(", ")} of the launch line could not be kept (a secret, or a value that could be a prompt)`;
  const wayOut = `Run \`evenkeel resume ${task} --continue -- ${missing.join(" … ")} …\`.`;
  if (isUnattended) throw new Refusal(3, `${what}, so the work is not carried on without it. ${wayOut}`);
  say(`warning: ${what}. Pass it again after --.`);
}

/** The arguments that bring the mode back and carry the work on. A session that stays open is given its prompt later. */
function continuing({ task, mode = "print" }: Pointer, prompt: string): string[] {
  if (mode === "tui" && !isatty(0))
    throw new Refusal(3, `task ${task} ran in a terminal; run \`evenkeel resume ${task} --continue\` in one`);
  return { tui: [], rpc: ["--mode", "rpc"], print: ["-p", prompt], json: ["--mode", "json", "-p", prompt] }[mode];
}

function wasStopped(task: string): boolean {
  return readTasks({ task }).some(({ interrupted, state }) => interrupted || state === "failed");
}

/** It was killed between its last answer and its record. */
function recordFinish({ task, recordFile }: Pointer): number {
  amendRecord(recordFile ?? recordPath(task), { state: "ended", was: undefined, error: undefined, until: undefined });
  clearInterrupted(task);
  say(`task ${task} has no unfinished work`);
  return 0;
}

export default async function resume(args: string[]): Promise<number> {
  const [own, hostArgs] = splitArgs(args);
  const options = { print: FLAG, continue: FLAG, all: FLAG, "assume-dead": FLAG, json: FLAG };
  const { values, positionals } = parse(own, options, 1);
  if (values.all && (positionals.length > 0 || hostArgs.length > 0 || values.print || values["assume-dead"]))
    throw new UsageError("--all takes no task and no other option but --json");
  if (values.all) return (await import("./resume-all.ts")).resumeAll(values.json);
  const task = safeName(positionals[0]);
  const vacant = requireVacant(task, values["assume-dead"]);
  const pointer = soundPointer(task);
  requireWhole(task, pointer);
  requireOptions(pointer, hostArgs, values.continue ?? false);
  const prompt = values.continue ? continuationOf(pointer.file, wasStopped(task)) : undefined;
  if (values.continue && !prompt) return values.print ? 0 : recordFinish(claim(task, vacant) && pointer);

  const { host, program, cwd, model, env } = pointer;
  const invocation = invocationOf({
    task,
    host,
    program,
    cwd,
    env,
    session: pointer,
    // Without --model, omp picks another if the saved one is gone, and Pi stays on a stand-in.
    args: [
      ...(model ? ["--model", model] : []),
      ...pointer.args,
      ...hostArgs,
      ...(prompt ? continuing(pointer, prompt) : []),
    ],
    policy: await validPolicy(pointer.policy ?? findPolicy()),
    recordFile: unclaimed().recordFile ?? pointer.recordFile,
  });
  if (values.print) {
    writeLaunchFiles(invocation);
    print(asShell(invocation));
    return 0;
  }
  const lock = claim(task, vacant);
  takeWake(task);
  if (process.env.EVENKEEL_BY_TIMER !== task) attempt(() => appendHistory(task, { event: "relaunched" }));
  if (prompt && !isHeadless(pointer)) leaveWake(task, prompt);
  // Both hosts wait for the end of an open stdin.
  return runInForeground(invocation, lock, prompt && isHeadless(pointer) ? "ignore" : "inherit");
}
