// The processes that leave their host's process group, as omp's daemon does. They still have the lab's HOME.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { attempt, listFolder, readText } from "../../shared/state/read.ts";

export function processesWithHome(home: string): number[] {
  if (existsSync("/proc/self/environ")) {
    const pids = listFolder("/proc").map(Number).filter(Number.isInteger);
    return pids.filter((pid) => readText(`/proc/${pid}/environ`)?.split("\0").includes(`HOME=${home}`));
  }
  const table = attempt(() => execFileSync("ps", ["-AEww", "-o", "pid=,command="], { encoding: "utf8" })) ?? "";
  const rows = table.split("\n").filter((row) => `${row} `.includes(` HOME=${home} `));
  return rows.map((row) => Number.parseInt(row, 10));
}

export function killStragglers(home: string): void {
  for (const pid of processesWithHome(home)) attempt(() => process.kill(pid, "SIGKILL"));
}
