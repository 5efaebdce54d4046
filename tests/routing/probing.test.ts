// An outage with no stated end is probed by one process at a time, and everyone goes on when it is over.
import { expect, test } from "vitest";
import { A, B, HOSTS, OVERLOADED, setUp, until } from "../support/index.ts";

test.each([
  ["answers 503", OVERLOADED],
  ["drops every connection", { end: "drop" }],
])("while the class %s, a fleet sends one request a round, and all follow the first answer", async (_, failure) => {
  const rig = await setUp();
  const tasks = ["w0", "w1", "w2", "w3"];
  const workers = await Promise.all(tasks.map((task, n) => rig.rpc(HOSTS[n % 2], { env: { EVENKEEL_TASK: task } })));
  for (const model of [A, B]) rig.script(model, failure);
  const runs = workers.map((worker) => worker.prompt());
  await until(() => tasks.every((task) => rig.record(task).state === "waiting"));
  // A worker that has only just joined the outage may still probe out of turn.
  const joined = rig.requests.length;
  await until(() => rig.requests.length > joined);
  const from = rig.requests.length;
  const waitingAt = performance.now();
  await until(() => rig.requests.length === from + 4);
  const probes = rig.requests.slice(from);
  // A busy host may send its probe late, so the first may be of a round from before.
  expect(probes[3].at - waitingAt).toBeGreaterThan(2000);
  expect(new Set(probes.map(({ model }) => model))).toEqual(new Set([A, B]));

  // Only the equal is back, and its first answer does not end until every worker has asked.
  const asking = () => rig.requests.slice(from + 4).filter(({ model, body }) => model === B && body.tools).length;
  rig.script(B, (__, count) => ({
    text:
      count === 0
        ? Array(40)
            .fill(0)
            .map((_zero, n) => `word${n} `)
        : "ok",
    gapMs: 250,
  }));
  await until(() => asking() === 4);
  expect(tasks.filter((task) => rig.record(task).state === "working")).not.toEqual([]);
  await Promise.all(runs);
  // The round that came before the equal's, and one worker's try at going back.
  const later = rig.asked().slice(from + 4);
  expect(later.filter((model) => model === A).length).toBeLessThanOrEqual(2);
});
