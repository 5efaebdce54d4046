// The command that a host is started through, such as `nice`, `direnv exec .` or a sandbox.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { basename } from "node:path";
import { HOSTS } from "../../shared/hosts/profiles.ts";
import { launchPath, taskPath } from "../../shared/state/paths.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { Refusal, UsageError } from "../command.ts";
import { packagePath } from "../installed.ts";

const PROBE_DEADLINE_MS = 10_000;
/** Its first argument must be writable, and the others readable. */
const PROBE = '[ -w "$1" ] || echo "hidden: $1"; shift; for file; do [ -r "$file" ] || echo "hidden: $file"; done';

/** A folder such as /home/pi is no host. */
function namesHost(word: string): boolean {
  const isFolder = word.includes("/") && attempt(() => statSync(word).isDirectory());
  return HOSTS.some((host) => host === basename(word)) && !isFolder && !word.includes("=");
}

function placeOfHost(words: string[]): number {
  const places = [...words.keys()].filter((at) => namesHost(words[at] ?? ""));
  const marked = places.find((at) => at === 0 || words[at - 1] === "--");
  const [first, second] = places;
  if (first === undefined) throw new Refusal(2, "the command after -- names no host; use omp or pi");
  if (marked === undefined && second !== undefined)
    throw new Refusal(2, `both ${words[first]} and ${words[second]} could be the host. Put -- before the one that is.`);
  return marked ?? first;
}

export function splitAtHost(words: string[]): { wrapper?: string[]; program: string; hostArgs: string[] } {
  if (words.length === 0) throw new UsageError("missing the host, after --");
  const at = placeOfHost(words);
  return { wrapper: at > 0 ? words.slice(0, at) : undefined, program: words[at] ?? "", hostArgs: words.slice(at + 1) };
}

/** For a host that has failed to start: what it needs and cannot reach through its wrapper, if that is the cause. */
export function whatWrapperHides(task: string, { wrapper = [], cwd, policy }: Launch): string | undefined {
  const [program, ...args] = wrapper;
  if (!program) return undefined;
  const needed = [taskPath(task), launchPath(task), packagePath("entry.mjs"), ...(policy ? [policy] : [])];
  const options = { cwd, encoding: "utf8", timeout: PROBE_DEADLINE_MS } as const;
  const { stdout } = spawnSync(program, [...args, "sh", "-c", PROBE, "sh", ...needed], options);
  const [writable, ...readable] = needed.map((path) => (stdout?.includes(`hidden: ${path}\n`) ? path : undefined));
  const needs = [writable && `write ${writable}`, ...readable.map((path) => path && `read ${path}`)].filter(Boolean);
  if (needs.length === 0) return undefined;
  return `its wrapper hides ${writable ? "the state folder" : "files that the host needs"}. Let it ${needs.join(", and ")}`;
}
