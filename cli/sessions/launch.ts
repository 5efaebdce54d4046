// The one way that a task's host is started: by `run`, by `resume` and for a panel's members.
import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join, quote } from "shlex";
import { namedModel } from "../../shared/hosts/launch-line.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { type Lock, takeLock } from "../../shared/state/lock.ts";
import { recordPath, statePath, taskPath } from "../../shared/state/paths.ts";
import { validPointer, writePointer } from "../../shared/state/pointer.ts";
import { identify, isAlive, presenceOf } from "../../shared/state/processes.ts";
import { readRecord } from "../../shared/state/record.ts";
import { keepAlarm } from "../../shared/state/task-files.ts";
import { makeFolder, writeText } from "../../shared/state/write.ts";
import { HOME_FLAG, LAUNCH_FLAG } from "../../shared/task/assignment.ts";
import { Refusal } from "../command.ts";
import { hostCommand, packagePath } from "../installed.ts";
import { launchOverlayOf } from "../policy/omp/overlay.ts";

export interface Launch {
  task: string;
  host: HostName;
  /** The host's path, if it is not the one on PATH. */
  program?: string;
  args: string[];
  cwd: string;
  policy: Policy;
  session?: { dir: string; file: string };
  recordFile?: string;
  env?: Record<string, string>;
}

export interface Invocation {
  words: string[];
  /** Over the caller's own. Undefined unsets. */
  env: Record<string, string | undefined>;
  launch: Launch;
}

function needsOverlay({ host, policy }: Launch): boolean {
  return PROFILES[host].overlayFlag !== undefined && (policy.file !== undefined || !policy.fallback.enabled);
}

/** Works out the command, and touches nothing. */
export function invocationOf(launch: Launch): Invocation {
  const { task, host, program, session, policy } = launch;
  const command = program && !existsSync(program) ? undefined : hostCommand(host, program);
  if (!command)
    throw new Refusal(
      2,
      `cannot run ${program ?? host}; install it and put it on PATH (omp needs Bun; Pi, Node 22.19 or Bun)`,
    );
  const { resumeFlag, overlayFlag } = PROFILES[host];
  const conflict = PROFILES[host].conflict?.(launch.args);
  if (conflict) throw new Refusal(2, conflict);
  const words = [
    ...command,
    ...["-e", packagePath("entry.mjs"), "--session-dir", session?.dir ?? taskPath(task, "sessions")],
    ...(session ? [resumeFlag, session.file] : []),
    ...(overlayFlag && needsOverlay(launch) ? [overlayFlag, taskPath(task, "overlay.yml")] : []),
    ...[`--${HOME_FLAG}`, statePath(), `--${LAUNCH_FLAG}`, task],
    ...launch.args,
  ];
  const env = {
    EVENKEEL_TASK: task,
    EVENKEEL_HOME: statePath(),
    EVENKEEL_POLICY: policy.file,
    EVENKEEL_LIVE_MODEL_FILE: launch.recordFile,
    EVENKEEL_HOST_PROGRAM: program,
    // This launch is deliberate, even if an agent made it.
    EVENKEEL_CLAIMED_TASK: undefined,
    EVENKEEL_CLAIMED_FILE: undefined,
    ...launch.env,
  };
  return { words, env, launch };
}

export function writeLaunchFiles({ launch }: Invocation): void {
  if (!launch.session) makeFolder(taskPath(launch.task, "sessions"));
  if (needsOverlay(launch))
    writeText(taskPath(launch.task, "overlay.yml"), launchOverlayOf(launch.policy, namedModel(launch.args)));
}

export function asShell({ words, env, launch }: Invocation): string {
  const variables = Object.entries(env).flatMap(([name, value]) => (value ? `${name}=${quote(value)}` : []));
  return `cd ${quote(launch.cwd)} && ${variables.join(" ")} ${join(words)}`;
}

export function startHost(invocation: Invocation, lock: Lock, options: SpawnOptions): ChildProcess {
  const {
    launch,
    env,
    words: [program = "", ...args],
  } = invocation;
  writeLaunchFiles(invocation);
  // The launcher holds the task, so whoever wrote these is gone, or has been declared so.
  for (const file of [recordPath(launch.task), launch.recordFile ?? []].flat()) {
    const stale = readRecord(file);
    if (!stale || isAlive(stale.owner)) continue;
    keepAlarm(launch.task, stale);
    rmSync(file);
  }
  const pointer = validPointer(launch.task);
  if (pointer && presenceOf(pointer.owner) === "unknown") writePointer({ ...pointer, owner: undefined });
  const child = spawn(program, args, { ...options, cwd: launch.cwd, env: { ...process.env, ...env } });
  // The host holds the task from here on, even if this process is killed.
  if (child.pid) takeLock(lock, identify(child.pid));
  return child;
}
