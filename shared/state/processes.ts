// A process is known by its pid, its start and its place: `<start>@<machine>`, and on Linux `@<pid namespace>`.
// One that a wrapper has put in a pid namespace of its own adds `@<its launcher's>`, from where it can be found.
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

/** In a host that runs under a wrapper: the start of its launcher. */
export const LAUNCHER_VARIABLE = "EVENKEEL_LAUNCHER";

interface Place {
  boot?: string;
  machine: string;
  space?: string;
  outerSpace?: string;
}

export function bootId(): string | undefined {
  return existsSync(BOOT_ID) ? readText(BOOT_ID)?.slice(0, 8) : undefined;
}

function findPlace(): Place {
  const boot = bootId();
  const machine = `${hostname().replace(/[^\w.-]/g, "")}${readText("/etc/machine-id")?.slice(0, 6).trim() ?? ""}`;
  const space = attempt(() => readlinkSync("/proc/self/ns/pid").replace(/\D/g, ""));
  const [launcherStart, launcherMachine, launcherSpace] = process.env[LAUNCHER_VARIABLE]?.split("@") ?? [];
  if (!launcherMachine || !launcherStart?.startsWith(`${boot}-`)) return { boot, machine, space };
  // A sandbox may give the same machine another name.
  return { boot, machine: launcherMachine, space, outerSpace: launcherSpace === space ? undefined : launcherSpace };
}

let place: Place | undefined;

function here(): Place {
  place ??= findPlace();
  return place;
}

/** Linux: ticks since boot. Its `ps` derives a date from the wall clock, which moves when the clock is set. */
function startsFromProc(pids: number[]): Starts {
  const starts: Starts = new Map();
  for (const pid of pids) {
    // A sandbox may show a /proc that numbers this process differently.
    const stat = readText(`/proc/${pid === process.pid ? "self" : pid}/stat`);
    if (!stat) continue;
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
    starts.set(pid, fields[0] === "Z" ? undefined : `${here().boot}-${fields[19]}`);
  }
  return starts;
}

function startsOfAll(): Starts {
  return startsFromProc(listFolder("/proc").map(Number).filter(Number.isInteger));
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
  const { machine, space, outerSpace } = here();
  return { pid, start: [startsOf([pid]).get(pid) ?? UNSEEN, machine, space, outerSpace].filter(Boolean).join("@") };
}

/** Whether a wrapper that was started from here has put the process in a pid namespace of its own. */
export function isNested(id: ProcessId): boolean {
  const [start = "", , , outerSpace] = id.start.split("@");
  return outerSpace !== undefined && outerSpace === here().space && start.startsWith(`${here().boot}-`);
}

function findNested(all: Starts, id: ProcessId): number | undefined {
  const [start] = id.start.split("@");
  const pidsOf = (pid: number): number[] =>
    /^NSpid:\s+(.*)/m
      .exec(readText(`/proc/${pid}/status`) ?? "")?.[1]
      ?.split(/\s+/)
      .map(Number) ?? [];
  const isIt = (pids: number[]): boolean => pids.length > 1 && pids.includes(id.pid);
  return all.keys().find((pid) => all.get(pid) === start && isIt(pidsOf(pid)));
}

/** The pid by which a process is known here, if it is alive. */
export function livePid(id: ProcessId): number | undefined {
  if (isNested(id)) return findNested(startsOfAll(), id);
  return presenceOf(id) === "alive" ? id.pid : undefined;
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
  const all = owners.some(isNested) ? startsOfAll() : undefined;
  return (owner) => {
    if (all && isNested(owner)) return findNested(all, owner) ? "alive" : "dead";
    return presenceAmong(starts, owner);
  };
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

/** The pids of a process's own children. */
export function childPids(parent: number = process.pid): number[] {
  if (here().boot) {
    const threads = `/proc/${parent === process.pid ? "self" : parent}/task`;
    const lists = listFolder(threads).map((thread) => readText(`${threads}/${thread}/children`));
    return lists.join(" ").split(" ").filter(Boolean).map(Number);
  }
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const list = attempt(() => execFileSync("/usr/bin/pgrep", ["-P", `${parent}`], { encoding: "utf8" }));
  return list?.split("\n").filter(Boolean).map(Number) ?? [];
}
