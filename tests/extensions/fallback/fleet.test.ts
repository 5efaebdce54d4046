import { expect, test } from "vitest";
import { A, B, BAD_KEY, HOSTS, OVERLOADED, refusal, retryAfter, setUp } from "../../support/index.ts";

test.each(HOSTS)(
  "after %s meets an outage, a new Pi session starts on the equal, until it is cleared",
  async (host) => {
    const rig = await setUp();
    rig.script(A, [retryAfter(3600), { text: "back" }]);
    await rig.print(host, { args: await rig.hopping(host) });
    await rig.print("pi");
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
  await rig.print(host, { args: await rig.hopping(host) });
  await rig.print("pi");
  expect(rig.asked()).toEqual([A, B, A]);
});

test("with every member down, pick names the earliest reset, and a session still tries", async () => {
  const rig = await setUp();
  rig.script(A, [retryAfter(7200), { text: "early" }]);
  rig.script(B, retryAfter(3600));
  await rig.print("pi");
  const pick = await rig.cli(["pick", "strong"]);
  expect(pick).toMatchObject({ code: 1, stdout: "" });
  expect(pick.stderr).toContain(`${(await rig.cooldowns())[0].until} (${B})`);
  expect((await rig.print("pi")).stdout).toBe("early\n");
});

test("of 20 workers, one probes a long cooldown that is due, and all return once it answers", {
  timeout: 300_000,
}, async () => {
  const rig = await setUp();
  const file = "home/.local/state/evenkeel/cooldowns/a%2Fstrong.json";
  const tenMinutesPass = () => rig.write(file, { ...JSON.parse(rig.read(file)), at: Date.now() - 600_001 });
  rig.script(A, { ...retryAfter(500_000), delayMs: 500 });
  await rig.print("pi");
  const workers = await Promise.all(
    Array.from({ length: 20 }, (_, n) => rig.rpc("pi", { env: { EVENKEEL_TASK: `w${n}` } })),
  );
  const round = async () => {
    rig.requests.length = 0;
    await Promise.all(workers.map((worker) => worker.prompt()));
    return rig.asked().filter((model) => model === A).length;
  };
  expect(await round()).toBe(0);
  tenMinutesPass();
  expect(await round()).toBe(1);
  expect(await round()).toBe(0);

  // A prober that was killed holds nobody up.
  const prober = workers.findIndex(({ events }) => events.some(({ message }) => message?.errorMessage));
  workers[prober].kill();
  await workers.splice(prober, 1)[0].finished;
  rig.script(A, { text: "back", delayMs: 3000 });
  tenMinutesPass();
  expect(await round()).toBe(1);
  expect(await round()).toBe(19);
});

test.each(HOSTS)(
  "on %s, an equal that rejects the conversation does not turn a brief 503 into a failed run",
  async (host) => {
    const rig = await setUp();
    rig.script(A, [OVERLOADED, { text: "recovered" }]);
    rig.script(B, refusal(400, "messages.1.content.0.tool_use.id: should match a pattern"));
    expect((await rig.print(host, { args: await rig.hopping(host) })).stdout).toBe("recovered\n");
    expect(rig.asked()).toEqual([A, B, A]);
  },
);
