import { expect, test } from "vitest";
import { A, B, BAD_KEY, HOSTS, OVERLOADED, refusal, retryAfter, setUp } from "../support/index.ts";

test.each(HOSTS)(
  "after %s meets an outage, a new session of the other starts on the equal, until it is cleared",
  async (host) => {
    const rig = await setUp();
    rig.script(A, [retryAfter(3600), { text: "back" }]);
    await rig.print(host);
    await rig.print(HOSTS.find((other) => other !== host));
    expect(rig.record()).toMatchObject({ model: B, recorded: A, drift: "fallback" });
    expect((await rig.cli(["pick", "strong"])).stdout).toBe(`${B}\n`);
    await rig.cli(["cooldowns", "--clear"]);
    expect((await rig.cli(["pick", "strong"])).stdout).toBe(`${A}\n`);
    await rig.print("pi");
    expect(rig.asked()).toEqual([A, B, B, A]);
  },
);

test.each(HOSTS)("an auth failure on %s stays in its process", async (host) => {
  const rig = await setUp();
  rig.script(A, [BAD_KEY, { text: "fine" }]);
  await rig.print(host);
  await rig.print("pi");
  expect(rig.asked()).toEqual([A, B, A]);
});

test("with every member down, pick names the earliest reset, and a session still tries", async () => {
  const rig = await setUp({ policy: { fallback: { max_wait_seconds: 300 } } });
  rig.script(A, [retryAfter(7200), { text: "early" }]);
  rig.script(B, retryAfter(3600));
  await rig.print("pi");
  const pick = await rig.cli(["pick", "strong"]);
  expect(pick).toMatchObject({ code: 1, stdout: "" });
  expect(pick.stderr).toContain(`${(await rig.cooldowns())[0].until} (${B})`);
  expect((await rig.print("pi")).stdout).toBe("early\n");
});

test.each(HOSTS)(
  "on %s, an equal that rejects the conversation does not turn a brief 503 into a failed run",
  async (host) => {
    const rig = await setUp();
    rig.script(A, [OVERLOADED, { text: "recovered" }]);
    rig.script(B, refusal(400, "messages.1.content.0.tool_use.id: should match a pattern"));
    expect((await rig.print(host)).stdout).toBe("recovered\n");
    expect(rig.asked()).toEqual([A, B, A]);
  },
);

test("when a long cooldown is due for a probe, pick gives that model to one caller, whose session then probes", async () => {
  const rig = await setUp();
  const file = "home/.local/state/evenkeel/cooldowns/a%2Fstrong.json";
  rig.script(A, [retryAfter(86_400), { text: "back" }]);
  await rig.print("pi");
  rig.write(file, { ...JSON.parse(rig.read(file)), at: Date.now() - 600_001 });
  const picks = await Promise.all(Array.from({ length: 5 }, () => rig.cli(["pick", "strong"])));
  expect(picks.map(({ stdout }) => stdout.trim()).sort()).toEqual([A, B, B, B, B]);
  expect((await rig.print("omp")).stdout).toBe("back\n");
});
