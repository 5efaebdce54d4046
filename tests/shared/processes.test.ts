import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { readLock, takeLock } from "../../shared/state/lock.ts";
import { identify, isAlive, startsFromPs, thisProcess } from "../../shared/state/processes.ts";
import { scratch } from "../support/unit.ts";

test("an owner is alive until it exits, with or without /proc, and a reused pid is not the owner", async () => {
  const child = spawn("sleep", ["30"]);
  const owner = identify(child.pid);
  const start = startsFromPs([child.pid]).get(child.pid);
  expect(start).toMatch(/\d\d:\d\d:\d\d/);
  expect(startsFromPs([child.pid, process.pid, 2 ** 30]).get(child.pid)).toBe(start);
  expect([isAlive(owner), isAlive({ ...owner, start: "earlier" })]).toEqual([true, false]);
  child.kill("SIGKILL");
  await once(child, "exit");
  expect([isAlive(owner), startsFromPs([child.pid]).size]).toEqual([false, 0]);
});

test("of those who saw a lock in one state, one takes it, however late the others come", () => {
  const folder = scratch()("lock");
  const seen = readLock(folder);
  const first = takeLock(seen, thisProcess());
  expect(readLock(folder).holder).toEqual(thisProcess());
  expect(takeLock(seen, thisProcess())).toBeUndefined();
  expect(takeLock(first, thisProcess())).toBeDefined();
  expect(takeLock(seen, thisProcess())).toBeUndefined();
});
