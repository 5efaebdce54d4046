// A process is known by its pid, its start and its place: `<start>@<machine>`, and on Linux `@<pid namespace>`.
// So a reused pid is never taken for it, and one that cannot be seen from here is never taken for dead.
import { existsSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { attempt, listFolder, readText } from "./read.ts";
import type { ProcessId } from "./schema.ts";

export type Presence = "alive" | "dead" | "unknown";

/** For each pid that could be looked at, its start; a zombie has none. */
type Starts = Map<number, string | undefined>;

const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const UNSEEN = "unseen";

interface Place {
  boot?: string;
  machine: string;
  space?: string;
}

let place: Place | undefined;

function here(): Place {
  place ??= {
    boot: existsSync(BOOT_ID) ? readText(BOOT_ID)?.slice(0, 8) : undefined,
    machine: `${hostname().replace(/[^\w.-]/g, "")}${readText("/etc/machine-id")?.slice(0, 6).trim() ?? ""}`,
    space: attempt(() => readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")),
  };
  return place;
}

/** Linux: ticks since boot. Its `ps` derives a date from the wall clock, which moves when the clock is set. */
function startsFromProc(pids: number[]): Starts {
  const starts: Starts = new Map();
  for (const pid of pids) {
    const stat = readText(`/proc/${pid}/stat`);
    if (!stat) continue;
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
    starts.set(pid, fields[0] === "Z" ? undefined : `${here().boot}-${fields[19]}`);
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
    if (state) starts.set(Number(pid), state.startsWith("Z") ? undefined : start.join("-"));
  }
  return starts;
}

function startsOf(pids: number[]): Starts {
  if (pids.length === 0) return new Map();
  return here().boot ? startsFromProc(pids) : startsFromPs(pids);
}

/** This works where `ps` is denied, and where /proc hides other users' processes. */
function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

export function identify(pid: number): ProcessId {
  const { machine, space } = here();
  return { pid, start: [startsOf([pid]).get(pid) ?? UNSEEN, machine, space].filter(Boolean).join("@") };
}

let own: ProcessId | undefined;

export function thisProcess(): ProcessId {
  own ??= identify(process.pid);
  return own;
}

function presenceAmong(starts: Starts, owner: ProcessId): Presence {
  // The first release named no place.
  const [start = "", machine = here().machine, space = here().space] = owner.start.split("@");
  if (starts.get(owner.pid) === start && space === here().space) return "alive";
  const isThisBoot = here().boot !== undefined && start.startsWith(`${here().boot}-`);
  if (!isThisBoot && machine !== here().machine) return "unknown";
  if (!isThisBoot && here().boot && start !== UNSEEN) return "dead"; // This machine has been restarted.
  if (space !== here().space) return "unknown";
  if (starts.has(owner.pid)) return start === UNSEEN && starts.get(owner.pid) ? "unknown" : "dead";
  return exists(owner.pid) ? "unknown" : "dead";
}

/** Looks all the owners up at once, and returns the test of one. */
export function presences(owners: ProcessId[]): (owner: ProcessId) => Presence {
  const starts = startsOf([...new Set(owners.map(({ pid }) => pid))]);
  return (owner) => presenceAmong(starts, owner);
}

export function presenceOf(owner: ProcessId | undefined): Presence {
  return owner ? presences([owner])(owner) : "dead";
}

export function isAlive(owner: ProcessId | undefined): owner is ProcessId {
  return presenceOf(owner) === "alive";
}

/** Whether a process other than this one may still be at work. */
export function isAnotherLiveProcess(owner: ProcessId | undefined): boolean {
  const isThis = owner?.pid === process.pid && owner.start === thisProcess().start;
  return !isThis && presenceOf(owner) !== "dead";
}

/** The pids of this process's own children. */
export function childPids(): number[] {
  if (here().boot) {
    const lists = listFolder("/proc/self/task").map((thread) => readText(`/proc/self/task/${thread}/children`));
    return lists.join(" ").split(" ").filter(Boolean).map(Number);
  }
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const list = attempt(() => execFileSync("/usr/bin/pgrep", ["-P", `${process.pid}`], { encoding: "utf8" }));
  return list?.split("\n").filter(Boolean).map(Number) ?? [];
}
