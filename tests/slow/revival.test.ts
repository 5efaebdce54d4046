import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { A, HOSTS, setUp, sleep, until } from "../support/index.ts";
import { runTask } from "../support/sessions.ts";
import { allSteps, stepsOf } from "../support/steps.ts";

const STEPS = 4;

test("20 tasks killed at random points, some reopened by a host with or without evenkeel, all finish after `resume --all`", {
  timeout: 600_000,
}, async () => {
  const rig = await setUp();
  rig.script(A, (request) => stepsOf(request, STEPS));
  const pointer = (task: string) => JSON.parse(readFileSync(rig.state("tasks", task, "pointer.json"), "utf8"));
  const moments = fc.sample(fc.noBias(fc.record({ request: fc.integer({ min: 1, max: STEPS }), ms: fc.nat(150) })), {
    seed: 12,
    numRuns: 20,
  });
  const tasks = moments.map((_, n) => `job-${100 + n}`);
  for (const [n, { request, ms }] of moments.entries()) {
    const [task, host] = [tasks[n], HOSTS[n % 2]];
    const worker = rig.start(rig.cliCommand(["run", task, "--", host, "--model", A, "-p", `Do ${task}.`]));
    worker.child.stdin.end();
    await until(() => rig.requests.filter(({ raw }) => raw.includes(task)).length >= request);
    await sleep(ms + 30);
    worker.kill();
    await worker.finished;
    if (n % 3 > 0) continue;
    const args = [host === "omp" ? "--resume" : "--session", pointer(task).file];
    const load = n % 12 < 6 ? [] : ["suite"];
    await (await rig.rpc(host, { load, model: null, args, env: { EVENKEEL_TASK: undefined } })).close();
  }

  await rig.cli(["resume", "--all"], { deadlineMs: 300_000 });
  const unfinished = async () =>
    JSON.parse((await rig.cli(["status", "--json"])).stdout).filter(
      ({ state, attention }) => state !== "ended" || attention,
    );
  await until(
    async () => (await unfinished()).length === 0,
    async () => JSON.stringify(await unfinished()),
    120_000,
  );
  for (const task of tasks) {
    expect(rig.read(`work/${task}`), task).toBe(allSteps(STEPS));
    const parents = readFileSync(pointer(task).file, "utf8").match(/"parentId":"\w+"/g);
    expect(new Set(parents).size, `${task} has forked`).toBe(parents.length);
  }
});

test.each(HOSTS)(
  "on %s, a task that keeps dying backs off, and is left for a person after five tries",
  async (host) => {
    const rig = await setUp();
    const history = "home/.local/state/evenkeel/tasks/t/history.jsonl";
    const dies = (count: number) =>
      until(async () => rig.requests.length === count && (await rig.status()).startsWith("state: dead"));
    const later = (minutes: number) =>
      rig.write(
        history,
        rig.read(history).replace(/(?<="at":)\d+/g, (at) => `${Number(at) - minutes * 60_000}`),
      );
    const action = async () => JSON.parse((await rig.cli(["resume", "--all", "--json"])).stdout)[0]?.action;
    rig.script(A, async () => {
      await sleep(200);
      process.kill(Number(rig.record().pid), "SIGKILL");
      return { end: "drop" };
    });
    await runTask(rig, host);
    for (const [tries, backoff] of [0.25, 1, 4, 16].entries()) {
      expect(await action()).toBe("started");
      await dies(tries + 2);
      if (backoff >= 1) expect(await action()).toBe("waiting");
      later(backoff);
    }
    expect(await action()).toBe("started");
    await dies(6);
    later(120);
    expect([await action(), rig.requests.length]).toEqual(["left", 6]);
  },
);
