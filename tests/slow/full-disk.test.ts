import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { A, BAD_KEY, HOSTS, setUp, until } from "../support/index.ts";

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
  "a run that fails on a full disk under %s shows as failed, and is told, once there is room",
  async (host) => {
    const rig = await setUp();
    rig.policy({ classes: { strong: [A] }, alerts: { command: ["touch", rig.path("told")] } });
    const survive = rig.write("survive.mjs", 'process.on("SIGXFSZ", () => {}); export default () => {};');
    const session = await rig.rpc(host, { args: ["--no-session", "-e", survive] });
    rig.script(A, BAD_KEY);
    const limit = (bytes: string) => rig.run(["prlimit", "--pid", rig.record().pid, `--fsize=${bytes}:unlimited`]);
    await limit("20");
    await session.prompt();
    expect(rig.record().state).toBe("idle");
    await limit("unlimited");
    await until(() => rig.record().state === "failed" && rig.exists("told"));
  },
);
