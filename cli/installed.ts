// Finding the hosts, and evenkeel's own files.
import { existsSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { HostName } from "../shared/hosts/types.ts";
import { Refusal } from "./command.ts";

export const HOSTS: HostName[] = ["omp", "pi"];

/** Pi needs this Node, or Bun. */
const PI_NODE = [22, 19] as const;

/** A file of the package. This module and every bundle lie one folder below its root. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

export function onPath(program: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, program)).find((file) => existsSync(file));
}

function nodeRunsPi(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > PI_NODE[0] || (major === PI_NODE[0] && minor >= PI_NODE[1]);
}

/** The words that start an installed host, with no need of a PATH. */
export function hostCommand(host: HostName, file: string | undefined = onPath(host)): string[] | undefined {
  const program = file && realpathSync(file);
  if (!program || !/\.[cm]?[jt]s$/.test(program)) return program ? [program] : undefined;
  const node = process.env.EVENKEEL_PI_NODE ?? (nodeRunsPi() ? process.execPath : undefined);
  const runtime = (host === "pi" && node) || onPath("bun");
  return runtime ? [runtime, program] : undefined;
}

export function parseHost(name: string): HostName {
  const host = HOSTS.find((known) => known === name);
  if (!host) throw new Refusal(2, `${name} is not a host; use omp or pi`);
  return host;
}

/** The host that was asked for, or else those that are installed. */
export function chooseHosts(asked: string | undefined): HostName[] {
  const wanted = asked === undefined ? HOSTS : [parseHost(asked)];
  const found = wanted.filter((host) => hostCommand(host));
  if (found.length > 0) return found;
  throw new Refusal(
    2,
    `no ${wanted.join(" or ")} that can run is on PATH; install it first (omp needs Bun; Pi, Node 22.19 or Bun)`,
  );
}
