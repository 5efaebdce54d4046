// Starting many tasks, where a host's own start is what takes the time.
import { expect, test } from "vitest";
import { A, HOSTS, setUp, until } from "../../support/index.ts";
import { launchArgs } from "../../support/sessions.ts";

test.each(HOSTS)("tasks that are launched on a class together ask %s for its models once", async (host) => {
  const rig = await setUp();
  const started = rig.write("started", "");
  const script = rig.read(`bin/${host}`).replace("exec ", `echo "$1" >> ${started}\nexec `);
  await rig.run(["sh", "-c", 'printf %s "$1" > "$0"', rig.path("bin", host), script]);
  const launch = (task: string) => rig.cli(["run", task, "--class", "strong", "--", host, "-p", "go"]);
  const runs = await Promise.all(["a", "b", "c"].map(launch));
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(rig.read("started").match(/models/g)).toHaveLength(1);
});

test("the timer starts one host's tasks while the other is slow to start, and only one a core of that", async () => {
  const rig = await setUp();
  const hosts = { a: "omp", b: "omp", c: "pi" };
  rig.script(A, { end: "stall" });
  for (const [task, host] of Object.entries(hosts)) {
    const asked = rig.requests.length;
    const worker = rig.start(rig.cliCommand(launchArgs(host, [], [], task)));
    worker.child.stdin.end();
    await until(() => rig.requests.length > asked);
    worker.kill();
    await worker.finished;
  }
  await rig.run(["sh", "-c", 'printf "#!/bin/sh\\nexec sleep 100\\n" > "$0"', rig.path("bin/omp")]);
  rig.script(A, { text: "ok" });
  const oneCore = rig.write("one-core.cjs", 'require("node:os").availableParallelism = () => 1;');
  const [node, ...timer] = rig.cliCommand(["resume", "--all"]);
  await rig.run([node, "-r", oneCore, ...timer]);
  const { events } = JSON.parse((await rig.cli(["log", "--json"])).stdout);
  const retried = events.filter(({ event }) => event === "retried").map(({ task }) => task);
  expect([retried.toSorted(), retried.at(-1)]).toEqual([["a", "b", "c"], "b"]);
});
