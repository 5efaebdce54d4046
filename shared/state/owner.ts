// A process is known by its pid and its start, so a reused pid is never taken for it.
import { existsSync, readFileSync } from "node:fs";
import { attempt } from "./read.ts";
import type { Owner } from "./schema.ts";

type Starts = Map<number, string>;

const BOOT_ID = "/proc/sys/kernel/random/boot_id";

/** Linux: ticks since boot. Its `ps` derives a date from the wall clock, which moves when the clock is set. */
function startsFromProc(pids: number[]): Starts {
  const boot = readFileSync(BOOT_ID, "utf8").slice(0, 8);
  const starts: Starts = new Map();
  for (const pid of pids) {
    const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
    if (!stat) continue;
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
    if (fields[0] !== "Z") starts.set(pid, `${boot}-${fields[19]}`);
  }
  return starts;
}

/** macOS and the BSDs, which store the date at the fork. One call serves every pid. */
export function startsFromPs(pids: number[]): Starts {
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
  // macOS refuses a whole -p list over one pid that is out of range, so several are picked from the full list.
  const which = pids.length === 1 ? ["-p", String(pids[0])] : ["-A"];
  const args = [...which, "-o", "pid=", "-o", "stat=", "-o", "lstart="];
  const table = attempt(() => execFileSync("ps", args, { env, encoding: "utf8", stdio: "pipe" })) ?? "";
  const starts: Starts = new Map();
  for (const row of table.split("\n")) {
    const [pid, state, ...start] = row.trim().split(/\s+/);
    if (state && !state.startsWith("Z")) starts.set(Number(pid), start.join("-"));
  }
  return starts;
}

function startsOf(pids: number[]): Starts {
  return existsSync(BOOT_ID) ? startsFromProc(pids) : startsFromPs(pids);
}

export function identify(pid: number): Owner {
  return { pid, start: startsOf([pid]).get(pid) ?? "gone" };
}

let own: Owner | undefined;

export function thisProcess(): Owner {
  own ??= identify(process.pid);
  return own;
}

/** Looks all the owners up at once, and returns the test of whether one is alive. */
export function liveness(owners: Owner[]): (owner: Owner) => boolean {
  const starts = startsOf([...new Set(owners.map(({ pid }) => pid))]);
  return ({ pid, start }) => starts.get(pid) === start;
}

export function isAlive(owner: Owner | undefined): owner is Owner {
  return owner !== undefined && liveness([owner])(owner);
}

export function isAnotherLiveProcess(owner: Owner | undefined): boolean {
  return owner?.pid !== process.pid && isAlive(owner);
}
