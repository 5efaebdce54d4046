import { describe, expect, test } from "vitest";
import { A, B, HOSTS, refusal, setUp, THROTTLED } from "./support/index.ts";

const STATE = "home/.local/state/evenkeel";

describe.each(HOSTS)("on %s", (host) => {
  test("with a state folder that cannot be written, a session hops, remembers the cooldown and says so once", async () => {
    const rig = await setUp();
    rig.script(A, THROTTLED);
    // Permissions do not stop root; a file where the folder should be stops everyone.
    const session = await rig.rpc(host, {
      env: { EVENKEEL_HOME: rig.write("a-file", "") },
    });
    await session.prompt();
    await session.prompt();
    expect(rig.asked()).toEqual([A, B, B]);
    expect(session.notices().match(/cannot write its state/g)).toHaveLength(1);
    expect((await session.close()).code).toBe(0);
  });

  test.each(["", '{"version": 1, "model": "a/str', "\0\xff\x1b[2J", '{"version": 1, "until": "soon"}', "null"])(
    "state files holding %j harm nothing",
    async (garbage) => {
      const rig = await setUp();
      for (const file of [
        "tasks/t/live-model",
        "tasks/t/pointer.json",
        "tasks/t/lock/1",
        "cooldowns/a%2Fstrong.json",
        "panels/p/record.json",
        "tasks/t/state.json",
        "tasks/t/state.lock/1",
        "launches/t/launch.json",
        `policy-cache/${encodeURIComponent(rig.path("home/.config/evenkeel/policy.yml"))}`,
      ]) {
        rig.write(`${STATE}/${file}`, garbage);
      }
      for (const args of [["status"], ["cooldowns"], ["pick", "strong"], ["panel", "status"]])
        expect(await rig.cli(args)).toMatchObject({ code: 0, stderr: "" });
      expect((await rig.print(host)).stdout).toBe(`answer from ${A}\n`);
      expect(await rig.status()).toBe(`state: ended · model: ${A}`);
    },
  );

  test("a 10 MB error body fails over, and little of it is kept", async () => {
    const rig = await setUp();
    rig.script(A, refusal(429, `Rate limit ${'<a "token": eyJ 1 s '.repeat(500_000)}`));
    expect((await rig.print(host)).code).toBe(0);
    expect(rig.asked()).toEqual([A, B]);
    expect(
      rig.read(`${STATE}/cooldowns/a%2Fstrong.json`).length + rig.read(`${STATE}/tasks/t/live-model`).length,
    ).toBeLessThan(1500);
  });
});

test.each([
  ["back", -86_400_000],
  ["forward", 86_400_000],
])("when the clock jumps %s, a session still comes home, and its owner is still alive", async (_, jump) => {
  const rig = await setUp();
  const clock = rig.write(
    "clock.mjs",
    `const now = Date.now; export default (pi) => pi.registerCommand("jump", { handler: async () => { Date.now = () => now() + ${jump}; } });`,
  );
  rig.script(A, [THROTTLED, { text: "back" }]);
  const session = await rig.rpc("pi", { args: ["-e", clock] });
  await session.prompt();
  await session.send("prompt", { message: "/jump" });
  await session.prompt();
  expect(rig.asked()).toEqual([A, B, A]);
  expect(await rig.status()).toBe(`state: idle · model: ${A}`);
});
