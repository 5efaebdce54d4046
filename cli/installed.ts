// Finding the hosts, and evenkeel's own files.
import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { HOSTS, PROFILES } from "../shared/hosts/profiles.ts";
import type { HostName, Profile } from "../shared/hosts/types.ts";
import { Refusal } from "./command.ts";

/** A file of the package. This module and every bundle lie one folder below its root. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

export function onPath(program: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, program)).find((file) => existsSync(file));
}

function runtimeFor({ runtime }: Profile): string | undefined {
  if (runtime === "bun") return onPath("bun");
  // omp starts this command under Bun.
  return process.versions.bun ? (onPath("node") ?? process.execPath) : process.execPath;
}

const variableOf = (host: HostName): string => `EVENKEEL_${host.toUpperCase()}`;

/** $EVENKEEL_OMP and $EVENKEEL_PI name a host that is not the one on PATH. */
function programOf(host: HostName): string | undefined {
  const named = process.env[variableOf(host)];
  if (named && !existsSync(named)) throw new Refusal(2, `there is no ${host} at ${named}`);
  return named || onPath(host);
}

/** The words that start an installed host, with no need of a PATH. */
export function hostCommand(host: HostName, file: string | undefined = programOf(host)): string[] | undefined {
  const program = file && realpathSync(file);
  if (!program || !/\.[cm]?[jt]s$/.test(program)) return program ? [program] : undefined;
  const runtime = runtimeFor(PROFILES[host]);
  return runtime ? [runtime, program] : undefined;
}

/** A wrapper looks for the host on its own PATH, which may be another. */
export function wrappedHostCommand(host: HostName, file: string | undefined): string[] | undefined {
  if (file) return [file];
  return process.env[variableOf(host)] ? hostCommand(host) : [host];
}

export function parseHost(name: string): HostName {
  const host = HOSTS.find((known) => known === name);
  if (!host) throw new Refusal(2, `${name} is not a host; use omp or pi`);
  return host;
}

/** The host that was asked for by name or by path, or else those that are installed. */
export function chooseHosts(asked: string | undefined): HostName[] {
  const wanted = asked === undefined ? HOSTS : [parseHost(basename(asked))];
  if (asked?.includes("/")) for (const host of wanted) process.env[variableOf(host)] = resolve(asked);
  const found = wanted.filter((host) => hostCommand(host));
  if (found.length > 0) return found;
  throw new Refusal(2, `no ${wanted.join(" or ")} that can run is on PATH; install it first (omp needs Bun)`);
}
