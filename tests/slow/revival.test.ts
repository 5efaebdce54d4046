import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { A, HOSTS, setUp, sleep, until } from "../support/index.ts";
import { allSteps, stepsOf } from "../support/steps.ts";

const STEPS = 4;

test("20 tasks killed at random points, some reopened by hand, all finish after `resume --all`", {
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
    await (await rig.rpc(host, { model: null, args, env: { EVENKEEL_TASK: undefined } })).close();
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
