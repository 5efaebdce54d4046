import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { setUpAlerts } from "../support/alerts.ts";
import { A, BAD_KEY, bash, HOSTS, setUp, until } from "../support/index.ts";
import { inTurn, runTimer, startTask, statusOf } from "../support/sessions.ts";

test.each(HOSTS)("when the disk fills up under %s, the record stays whole and the session goes on", async (host) => {
  const rig = await setUp();
  const survive = rig.write("survive.mjs", 'process.on("SIGXFSZ", () => {}); export default () => {};');
  const session = await rig.rpc(host, { args: ["--no-session", "-e", survive] });
  await session.prompt();
  await until(() => rig.record().state === "idle");
  const before = rig.record();
  // A limit on file size gives what a full disk does: a short write, and then an error.
  await rig.run(["prlimit", "--pid", before.pid, "--fsize=20"]);
  await session.prompt();
  expect([rig.asked(), rig.record()]).toEqual([[A, A], before]);
  expect(readdirSync(rig.state("tasks/t")).filter((name) => name.startsWith("live-model"))).toEqual(["live-model"]);
  expect(session.notices().match(/cannot write its state/g)).toHaveLength(1);
});

test.each(HOSTS)(
  "a run that fails on a full disk under %s is told at once and only once, and shows as failed when there is room",
  async (host) => {
    const rig = await setUp();
    rig.policy({ classes: { strong: [A] }, alerts: { command: ["mktemp", "-p", rig.path("work"), "told-XXXXXX"] } });
    const survive = rig.write("survive.mjs", 'process.on("SIGXFSZ", () => {}); export default () => {};');
    const session = await rig.rpc(host, { load: ["live-model", "fallback"], args: ["--no-session", "-e", survive] });
    rig.script(A, BAD_KEY);
    const limit = (bytes: string) => rig.run(["prlimit", "--pid", rig.record().pid, `--fsize=${bytes}:unlimited`]);
    await limit("20");
    await session.prompt();
    await until(() => readdirSync(rig.path("work")).length > 0);
    expect(rig.record().state).toBe("idle");
    await limit("unlimited");
    await until(() => rig.record().state === "failed");
    await rig.cli(["send-alerts"]);
    expect(readdirSync(rig.path("work"))).toHaveLength(1);
  },
);

test("a task that omp finished in memory on a full disk is left to a person, and no call runs again", async () => {
  const rig = await setUpAlerts();
  // The limit is inherited, and the alert command's own disk is not full.
  rig.policy({ alerts: { command: ["sh", "-c", 'ulimit -f unlimited; exec "$@"', "sh", ...rig.alertCommand] } });
  const survive = rig.write("survive.mjs", 'process.on("SIGXFSZ", () => {}); export default () => {};');
  const fillDisk = async () => {
    for (const pid of [rig.record().pid, worker.child.pid])
      await rig.run(["prlimit", "--pid", `${pid}`, "--fsize=100:unlimited"]);
    return bash("echo second >> log");
  };
  rig.script(A, inTurn(bash("echo first >> log"), fillDisk, { text: "done" }));
  const worker = startTask(rig, "omp", ["-e", survive, "-p", "go"]);
  expect((await worker.finished).code).not.toBe(0);
  await runTimer(rig);
  expect(await statusOf(rig)).toMatchObject({ state: "failed", attention: true });
  expect([rig.read("work/log"), rig.requests.length]).toEqual(["first\nsecond\n", 3]);
  await until(() => rig.events().some(({ error }) => /behind what was done|is corrupt/.test(error)));
});

test("a stop on a full disk ends the host, and holds once there is room", async () => {
  const rig = await setUp();
  rig.script(A, { end: "stall" });
  const worker = startTask(rig, "pi");
  await until(() => rig.requests.length);
  for (const pid of [rig.record().pid, worker.child.pid]) await rig.run(["prlimit", "--pid", `${pid}`, "--fsize=100"]);
  expect((await rig.run(["prlimit", "--fsize=100", ...rig.cliCommand(["stop", "t"])])).code).toBe(0);
  await worker.finished;
  expect([await runTimer(rig), rig.record().state, rig.requests.length]).toEqual([
    "No task needs resuming.\n",
    "stopped",
    1,
  ]);
});
