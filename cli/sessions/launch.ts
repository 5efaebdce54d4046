// The one way that a task's host is started: by `run`, by `resume` and for a panel's members.
import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join, quote } from "shlex";
import { namedModel } from "../../shared/hosts/launch-line.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { readClock } from "../../shared/state/clock.ts";
import { type Lock, readLock, takeLock } from "../../shared/state/lock.ts";
import { launchPath, statePath, taskPath } from "../../shared/state/paths.ts";
import { validPointer, writePointer } from "../../shared/state/pointer.ts";
import { identify, presenceOf, thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Mode } from "../../shared/state/schema.ts";
import { makeFolder, writeText } from "../../shared/state/write.ts";
import { HOME_FLAG, LAUNCH_FLAG } from "../../shared/task/assignment.ts";
import type { Exited, Launched, TaskEvent } from "../../shared/task/events.ts";
import { type Launch, writeLaunch } from "../../shared/task/launch.ts";
import { hasLeft, newTask, type TaskState } from "../../shared/task/state.ts";
import { updateTask } from "../../shared/task/store.ts";
import { Refusal, say } from "../command.ts";
import { hostCommand, packagePath } from "../installed.ts";
import { launchOverlayOf } from "../policy/omp/overlay.ts";

/** One start of a task's host. */
export interface Start {
  task: string;
  /** What is stored, for the next start. */
  launch: Launch;
  /** What the host is given this time. */
  args: string[];
  mode: Mode;
  expectsRun: boolean;
  policy: Policy;
  session?: { dir: string; file: string };
  isByTimer?: boolean;
  /** The task's state before its lock was taken. */
  earlier?: TaskState;
  /** More variables, which are not stored. */
  env?: Record<string, string>;
}

export interface Invocation {
  words: string[];
  /** Over the caller's own. Undefined unsets. */
  env: Record<string, string | undefined>;
  start: Start;
}

export function requiredCommand({ host, program }: Pick<Launch, "host" | "program">): string[] {
  const command = program && !existsSync(program) ? undefined : hostCommand(host, program);
  if (command) return command;
  throw new Refusal(2, `cannot run ${program ?? host}; install it and put it on PATH (omp needs Bun)`);
}

function overlayWords({ task, launch, policy }: Start): string[] {
  const { overlayFlag } = PROFILES[launch.host];
  const isNeeded = policy.file !== undefined || !policy.fallback.enabled;
  return overlayFlag && isNeeded ? [overlayFlag, launchPath(task, "overlay.yml")] : [];
}

/** Works out the command, and touches nothing. */
export function invocationOf(start: Start): Invocation {
  const { task, launch, session, policy } = start;
  const command = requiredCommand(launch);
  const { resumeFlag, conflict } = PROFILES[launch.host];
  const objection = conflict?.(start.args);
  if (objection) throw new Refusal(2, objection);
  const words = [
    ...command,
    ...["-e", packagePath("entry.mjs"), "--session-dir", session?.dir ?? taskPath(task, "sessions")],
    ...(session ? [resumeFlag, session.file] : []),
    ...overlayWords(start),
    ...[`--${HOME_FLAG}`, statePath(), `--${LAUNCH_FLAG}`, task],
    ...start.args,
  ];
  const env = {
    EVENKEEL_TASK: task,
    EVENKEEL_HOME: statePath(),
    EVENKEEL_POLICY: policy.file,
    EVENKEEL_LIVE_MODEL_FILE: launch.recordFile,
    // This launch is deliberate, even if an agent made it.
    EVENKEEL_CLAIMED_TASK: undefined,
    EVENKEEL_CLAIMED_FILE: undefined,
    ...launch.env,
    ...start.env,
  };
  return { words, env, start };
}

export function writeLaunchFiles({ start }: Invocation, launch: Launch = start.launch): void {
  const [, overlay] = overlayWords(start);
  writeLaunch(start.task, launch);
  if (!start.session) makeFolder(taskPath(start.task, "sessions"));
  if (overlay) writeText(overlay, launchOverlayOf(start.policy, namedModel(start.args)));
}

export function asShell({ words, env, start }: Invocation): string {
  const variables = Object.entries(env).flatMap(([name, value]) => (value ? `${name}=${quote(value)}` : []));
  return `cd ${quote(start.launch.cwd)} && ${variables.join(" ")} ${join(words)}`;
}

/** Stores the launch, and makes the task unfinished from now on. Returns false if it was stopped before the timer came. */
export function reportLaunch(invocation: Invocation, activity: Launched["activity"] = "starting"): boolean {
  const { task, launch, mode, expectsRun, isByTimer = false, policy, earlier } = invocation.start;
  writeLaunchFiles(invocation);
  const facts = { host: launch.host, policy: policy.file, quietSeconds: policy.alerts.quiet_seconds };
  const launched: Launched = {
    type: "launched",
    launcher: thisProcess(),
    mode,
    expectsRun,
    isByTimer,
    facts,
    activity,
  };
  // The launcher holds the task, so its earlier owner has gone, or has been declared so.
  const events = ({ owner }: TaskState): TaskEvent[] => (hasLeft(owner) ? [launched] : [{ type: "exited" }, launched]);
  const state = updateTask(task, events, { ifMissing: earlier ?? newTask(readClock()) });
  const pointer = validPointer(task);
  if (pointer && presenceOf(pointer.owner) === "unknown") writePointer({ ...pointer, owner: undefined });
  return state?.owner.is === "starting";
}

/** Nothing is reported once another command has taken the task. */
export function reportWhileHeld(task: string, lock: Lock, event: TaskEvent): void {
  attempt(() => updateTask(task, () => (readLock(lock.folder).turn === lock.turn ? [event] : [])));
}

/** Follows `reportLaunch`. `exit` is settled once the host has gone and that has been reported. */
export function startHost(
  { start, env, words: [program = "", ...args] }: Invocation,
  lock: Lock,
  options: SpawnOptions,
): { child: ChildProcess; exit: Promise<Exited> } {
  const child = spawn(program, args, { ...options, cwd: start.launch.cwd, env: { ...process.env, ...env } });
  const host = child.pid === undefined ? undefined : identify(child.pid);
  // The host holds the task from here on, even if this process is killed.
  const held = (host && takeLock(lock, host)) ?? lock;
  if (host) reportWhileHeld(start.task, held, { type: "spawned", host });
  const exit = new Promise<Exited>((resolve) => {
    const report = (code: number | null, signal: NodeJS.Signals | null): void => {
      const exited: Exited = { type: "exited", code: code ?? undefined, signal: signal ?? undefined };
      reportWhileHeld(start.task, held, exited);
      resolve(exited);
    };
    child.once("exit", report);
    child.on("error", (error) => {
      if (host) return;
      say(`cannot start ${program}: ${error.message}`);
      report(1, null);
    });
  });
  return { child, exit };
}
