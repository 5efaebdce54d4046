// Real hosts in isolation: a scratch HOME, an environment built from nothing, and no way out but the scripted provider.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { chmodSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { join as shellJoin } from "shlex";
import { HOSTS } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { splitName } from "../../shared/models.ts";
import { attempt, succeeds } from "../../shared/state/read.ts";
import { makeFolder, writeText } from "../../shared/state/write.ts";
import { hostCommand, onPath } from "../installed.ts";
import { catalogue, HOMES, type LabModel } from "./homes.ts";
import { type Provider, startProvider } from "./provider.ts";
import { killStragglers } from "./stragglers.ts";
import type { Wire } from "./wire.ts";

const DEADLINE_MS = 110_000;
const REMOVALS = 20;
const REMOVAL_MS = 250;

export interface LabOptions {
  prefix?: string;
  /** Beside chat completions. */
  wires?: Wire[];
}

export interface RunOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  deadlineMs?: number;
}

export interface Finished {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  output: { stdout: string; stderr: string };
  finished: Promise<Finished>;
  /** Kills it and everything that it started. */
  kill(): void;
}

export interface Lab {
  provider: Provider;
  env: Record<string, string>;
  path(...parts: string[]): string;
  /** Writes text as it is and anything else as JSON, which both hosts read as YAML too. Returns the path. */
  write(file: string, content: unknown): string;
  /** Sets omp's global configuration, or Pi's settings. */
  configure(host: HostName, settings: object): void;
  /** `omp`, `pi`, `node` and `bun` are on the lab's PATH. */
  start(command: string[], launch?: RunOptions): Running;
  run(command: string[], launch?: RunOptions): Promise<Finished>;
  close(): Promise<void>;
}

function environment(root: string, port: number): Record<string, string> {
  const proxy = `http://127.0.0.1:${port}`;
  return {
    HOME: join(root, "home"),
    TMPDIR: join(root, "tmp"),
    PATH: `${join(root, "bin")}:/usr/bin:/bin`,
    TERM: "xterm-256color",
    LANG: "C.UTF-8",
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    NO_PROXY: `127.0.0.1:${port}`,
    OMP_SKIP_SETUP: "1",
    PI_OFFLINE: "1",
  };
}

function launchIn(
  root: string,
  env: Record<string, string>,
  [program = "", ...args]: string[],
  launch: RunOptions,
): Running {
  const child = spawn(program, args, {
    cwd: launch.cwd ?? join(root, "work"),
    env: { ...env, ...launch.env },
    detached: true,
  });
  const kill = (): void => void attempt(() => child.pid && process.kill(-child.pid, "SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => undefined);
  const deadline = setTimeout(kill, launch.deadlineMs ?? DEADLINE_MS);
  const finished = new Promise<Finished>((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
  }).finally(() => clearTimeout(deadline));
  return { child, output, finished, kill };
}

export async function openLab(
  models: LabModel[],
  { prefix = "evenkeel-lab-", wires = [] }: LabOptions = {},
): Promise<Lab> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  const provider = await startProvider(wires);
  const env = environment(root, provider.port);
  const running = new Set<Running>();
  const path = (...parts: string[]): string => join(root, ...parts);

  function write(file: string, content: unknown): string {
    writeText(path(file), typeof content === "string" ? content : JSON.stringify(content, null, 2));
    return path(file);
  }

  function configure(host: HostName, settings: object): void {
    const providers = models.map(({ name }) => splitName(name).provider);
    write(HOMES[host].settingsFile, { ...HOMES[host].quiet(providers), ...settings });
  }

  function start(command: string[], launch: RunOptions = {}): Running {
    const started = launchIn(root, env, command, launch);
    running.add(started);
    started.child.on("close", () => running.delete(started));
    return started;
  }

  for (const folder of ["work", "tmp", "bin"]) makeFolder(path(folder));
  for (const [name, target] of Object.entries({ node: onPath("node"), bun: onPath("bun") })) {
    if (target) symlinkSync(realpathSync(target), path("bin", name));
  }
  for (const host of HOSTS) {
    const command = hostCommand(host);
    if (command) chmodSync(write(`bin/${host}`, `#!/bin/sh\nexec ${shellJoin(command)} "$@"\n`), 0o700);
    write(HOMES[host].modelsFile, catalogue(models, provider.port, host));
    configure(host, {});
  }

  return {
    provider,
    env,
    path,
    write,
    configure,
    start,
    run(command, launch) {
      const { child, finished } = start(command, launch);
      child.stdin.end(); // Both hosts wait on an open pipe.
      return finished;
    },
    async close() {
      for (const { kill } of running) kill();
      provider.close();
      killStragglers(path("home"));
      await Promise.allSettled([...running].map(({ finished }) => finished));
      // A detached process may be writing its last files, and rmSync's own retries do not look for new ones.
      const remove = (): void => rmSync(root, { recursive: true, force: true });
      for (let tries = 1; tries < REMOVALS && !succeeds(remove); tries++) await sleep(REMOVAL_MS);
      remove();
    },
  };
}
